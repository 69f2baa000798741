import type { TableFacts } from '../../activities/dynamodb/target.js';
import type { RateRule } from '../../operations/protocol.js';
import { withRemark } from '../runtime/failure.js';
import type { Run } from '../runtime/run.js';

export function writeRate(
  { maxWriteUnitsPerSecond }: { maxWriteUnitsPerSecond?: number | undefined },
  table: TableFacts,
): RateRule {
  if (maxWriteUnitsPerSecond === undefined) return table.writeRate;
  return { ...table.writeRate, perSecond: maxWriteUnitsPerSecond, reason: 'set by maxWriteUnitsPerSecond' };
}

/** Runs a fan-out of the table writer under `rule`, unless an Update has already set a rate, and returns its count. */
export async function countWrites(
  run: Run,
  table: string,
  rule: RateRule,
  write: () => Promise<{ counts: { written?: number } }>,
): Promise<number> {
  run.rate ??= rule.perSecond;
  try {
    return (await write()).counts.written ?? 0;
  } catch (error) {
    const { done: itemsWritten, total } = run.progress;
    const remark = `At least ${itemsWritten} of ${total} items were written to ${table}. A new run writes them all again.`;
    throw withRemark(error, remark, { itemsWritten });
  }
}
