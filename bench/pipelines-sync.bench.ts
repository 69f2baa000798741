// `dray pipeline sync` of 1,000 files, from the start of the process to its end.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { shape } from './pipelines/shapes.js';
import { deploy, scratchFolder, seconds } from './support/harness.js';

const SCHEDULES = 1000;

export default async function (): Promise<void> {
  const [{ env }, folder] = await Promise.all([deploy({}), scratchFolder()]);
  for (let at = 0; at < SCHEDULES; at++) {
    const schedule = { cron: `${at % 60} 2 1 1 *`, timezone: 'Europe/Berlin' };
    await writeFile(join(folder, `p${at}.yaml`), stringify({ ...shape('chain', 5), name: `p${at}`, schedule }));
  }
  for (const expected of ['created', 'unchanged']) {
    let changes: { change: string }[] = [];
    const took = await seconds(async () => {
      changes = JSON.parse(
        (await execa(process.execPath, ['dist/cli/main.js', 'pipeline', 'sync', folder, '--json'], { env })).stdout,
      );
    });
    console.log(
      `${changes.filter(({ change }) => change === expected).length} of ${SCHEDULES} ${expected} in ${took.toFixed(1)} s`,
    );
  }
}
