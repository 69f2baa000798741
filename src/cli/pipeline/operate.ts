import type { BackfillOptions } from '../../client/pipeline-fires.js';
import type { RetryOptions } from '../../client/pipeline-retry.js';
import { type OutputOptions, print, table } from '../output.js';
import { withSession } from '../session.js';
import { startAndFollow } from '../start.js';

type Options = OutputOptions & { environment?: string };

const toSecond = (time: Date): string => `${time.toISOString().slice(0, 19)}Z`;

export async function list(options: Options): Promise<void> {
  const pipelines = await withSession(({ drayage }) => drayage.pipelines.list(options));
  const rows = pipelines.map(({ name, environment, state, nextFires, lastRun, note }) => [
    environment ? `${name} (${environment})` : name,
    state,
    nextFires.slice(0, 2).map(toSecond).join(', ') || '-',
    lastRun ? `${lastRun.state} ${toSecond(lastRun.startedAt)}` : '-',
    note.replaceAll('\n', ' '),
  ]);
  await print(
    pipelines,
    options,
    rows.length > 0 ? table([['NAME', 'STATE', 'NEXT', 'LAST RUN', 'NOTE'], ...rows]) : 'No pipeline is synced.',
  );
}

export async function backfill(name: string, options: Options & BackfillOptions): Promise<void> {
  const fires = await withSession(({ drayage }) => drayage.pipelines.backfill(name, options));
  const summary = `${fires.length} runs ${options.dryRun ? 'would be' : 'are'} queued. \`dray list\` shows them as they start.`;
  await print({ name, fires }, options, [...fires.map(toSecond), summary].join('\n'));
}

export function retry(id: string, options: Options & RetryOptions & { detach?: boolean }): Promise<void> {
  return startAndFollow(options, ({ drayage }) => drayage.pipelines.retry(id, options));
}

export async function results(id: string, options: Options): Promise<void> {
  await print(await withSession(({ drayage }) => drayage.pipelines.results(id)), options);
}
