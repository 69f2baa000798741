import { workflowInfo } from '@temporalio/workflow';

const LONG = { events: 3000, bytes: 8 * 2 ** 20 };
const FULL = { events: 30_000, bytes: 28 * 2 ** 20 };
const EVENTS_BETWEEN_PAUSES = 2000;
const PAUSE_MS = 2000;

const passes = ({ events, bytes }: typeof LONG): boolean => {
  return workflowInfo().historyLength > events || workflowInfo().historySize > bytes;
};

/**
 * A run can move to a new history only while no task is in flight. Once its history is long, it now and then holds back
 * new tasks for a moment, in case the others end. Only near Temporal's limit does it hold them back until they have.
 */
export class HistoryGauge {
  private pause = { until: 0, atEvent: 0 };

  get isLong(): boolean {
    return passes(LONG);
  }

  /** For how much longer no task should start. */
  holdMs(): number {
    if (passes(FULL)) return Infinity;
    const { historyLength } = workflowInfo();
    if (this.isLong && historyLength - this.pause.atEvent > EVENTS_BETWEEN_PAUSES) {
      this.pause = { until: Date.now() + PAUSE_MS, atEvent: historyLength };
    }
    return Math.max(0, this.pause.until - Date.now());
  }
}
