import pMap from 'p-map';
import { cellsOf, COLUMNS } from './dynamodb/rows.js';
import { startStage } from './dynamodb/stage.js';
import { loadRate } from './load.bench.js';
import { deploy } from './support/harness.js';

const ROWS = 10_000_000;
const TINY_FILES = 10_000;

/** `loadIntoTable` on ten times the rows of the `load` benchmark, and on many tiny files. */
export default async function loadScale(): Promise<void> {
  const stage = await startStage(0);
  const drayage = await deploy(stage.env);
  const put = (_: unknown, row: number): Promise<unknown> =>
    stage.s3.putObject({
      Bucket: 'bench',
      Key: `tiny/${row}.csv`,
      Body: `${COLUMNS.join(',')}\n${cellsOf(row).join(',')}\n`,
    });
  await pMap(Array.from({ length: TINY_FILES }), put, { concurrency: 16 });
  console.log(`  ${TINY_FILES} files of one row: ${await loadRate(stage, drayage, 'tiny/', TINY_FILES)} files/s`);
  console.log(`  ${ROWS} rows in one file: ${await loadRate(stage, drayage, await stage.upload(ROWS), ROWS)} items/s`);
  console.log(`  Worker's peak memory: ${await drayage.peakWorkerMb()} MB`);
}
