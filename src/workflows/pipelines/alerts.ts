import { type ActivityOptions, CancellationScope, condition } from '@temporalio/workflow';
import type { Notice } from '../../activities/pipelines/alerts.js';
import { toMs } from '../../operations/duration.js';
import type { Alert } from '../../operations/pipeline-definition.js';
import { call, RETRY } from '../runtime/call.js';
import type { Run } from '../runtime/run.js';
import type { Books } from './books.js';
import { errorOf } from './run-task.js';

// A run should not sit on its result for long.
const BRIEFLY: ActivityOptions = { retry: { ...RETRY, maximumAttempts: 5 }, startToCloseTimeout: '1m' };
// Temporal needs a moment to decide that it drops a fire.
const AFTER_FIRE_MS = 1000;
// Checks grow apart as a run grows old, so that a year of them fits in its history.
const CHECK_GAP_SHARE = 1 / 20;
const MOST_WARNINGS = 20;

/** How far a run's watches have got. It carries over to a new history. */
export interface Watches {
  startedAt: number;
  /** Deadlines up to this long after the start have been looked at. */
  lateUpToMs: number;
  fires?: { scheduleId: string; checkedUpTo: number; nextAt?: number | undefined } | undefined;
}

/** Sends a run's alerts. One that cannot be sent is a warning, and never fails the run. */
export class Alerts {
  private sending: Promise<unknown> = Promise.resolve();
  private watching: Promise<unknown> = Promise.resolve();
  private stopped = false;

  constructor(
    private readonly run: Run,
    private readonly about: Pick<Notice, 'pipeline' | 'environment'>,
  ) {}

  /** Queues an alert, so that thousands of failing tasks cannot flood the workflow. */
  send(rules: Alert[] | undefined, notice: Omit<Notice, 'pipeline' | 'environment'>): void {
    for (const to of new Set(rules?.flatMap((rule) => (rule.on.includes(notice.event) ? rule.to : [])))) {
      const deliver = (): Promise<void> =>
        call(
          'sendPipelineAlert',
          { to, notice: { ...this.about, ...notice } },
          `Alert ${to}: ${notice.event}`,
          BRIEFLY,
        );
      this.sending = this.sending
        .then(() => CancellationScope.nonCancellable(deliver))
        .catch((error: unknown) => this.warn(`An alert to ${to} was not sent. ${errorOf(error).message}`));
    }
  }

  watch(books: Books, watches: Watches): void {
    this.watching = CancellationScope.nonCancellable(() =>
      Promise.all([this.watchDeadlines(books, watches), this.watchFires(books, watches)]),
    );
  }

  /** Stops watching, and waits for what is being sent. */
  async finish(): Promise<void> {
    this.stopped = true;
    await this.watching;
    await this.sending;
  }

  private warn(warning: string): void {
    if (this.run.warnings.length < MOST_WARNINGS) this.run.warn(warning);
  }

  /** False if the watch was stopped first. */
  private async reach(time: number): Promise<boolean> {
    return !this.stopped && !(await condition(() => this.stopped, Math.max(1, time - Date.now())));
  }

  private async watchDeadlines({ plan, states }: Books, watches: Watches): Promise<void> {
    const isOpen = (at: number): boolean => states[at] === 'pending' || states[at] === 'running';
    const deadlines = [...plan.tasks, plan]
      .flatMap(({ alerts = [] }, at) =>
        alerts.flatMap((rule) => (rule.after ? { rule, at, ms: toMs(rule.after) } : [])),
      )
      .filter(({ ms }) => ms > watches.lateUpToMs);
    for (const due of [...new Set(deadlines.map(({ ms }) => ms))].sort((left, right) => left - right)) {
      if (!(await this.reach(watches.startedAt + due))) return;
      for (const { rule, at } of deadlines.filter(({ ms }) => ms === due)) {
        const own = plan.tasks[at];
        if (own && !isOpen(at)) continue;
        const task = own?.name ?? runningTasks(plan.tasks, states);
        this.send([rule], { event: 'late', task, cause: `It is not done ${rule.after} after the run began.` });
      }
      watches.lateUpToMs = due;
    }
  }

  private async watchFires({ plan, states }: Books, { fires, startedAt }: Watches): Promise<void> {
    if (!fires || !plan.alerts.some(({ on }) => on.includes('skipped'))) return;
    for (let goesOn = true; goesOn && fires.nextAt !== undefined;) {
      const earliest = fires.checkedUpTo + (fires.checkedUpTo - startedAt) * CHECK_GAP_SHARE;
      goesOn = await this.reach(Math.max(earliest, fires.nextAt) + AFTER_FIRE_MS);
      const span = { scheduleId: fires.scheduleId, from: fires.checkedUpTo, to: Date.now() };
      if (span.to < fires.nextAt) return;
      try {
        const { skipped, nextFireAt } = await call('findSkippedFires', span, 'Look for skipped fires', BRIEFLY);
        Object.assign(fires, { checkedUpTo: span.to, nextAt: nextFireAt });
        const which =
          skipped.length > 1 ? `${skipped.length} fires from ${skipped[0]} on were` : `The fire at ${skipped[0]} was`;
        const cause = `${which} skipped, because this run was still going.`;
        if (skipped.length > 0)
          this.send(plan.alerts, { event: 'skipped', task: runningTasks(plan.tasks, states), cause });
      } catch (error) {
        return this.warn(`Skipped fires are no longer reported. ${errorOf(error).message}`);
      }
    }
  }
}

function runningTasks(tasks: Books['plan']['tasks'], states: Books['states']): string | undefined {
  const names = tasks.filter((_, at) => states[at] === 'running').map(({ name }) => name);
  return names.slice(0, 5).join(', ') || undefined;
}
