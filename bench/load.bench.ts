import { printRates, type Stage, startStage } from './dynamodb/stage.js';
import { deploy, type Deployment, median, seconds } from './support/harness.js';

const ROWS = 1_000_000;
const BATCH_WRITER_ROWS = 16_000;
const TUNED_ROWS = 250_000;

const inputFor = (key: string): { source: string; table: string; columns: Record<string, 'number'> } => ({
  source: `s3://bench/${key}`,
  table: 'target',
  columns: { price: 'number', quantity: 'number' },
});

export function loadRate({ rate }: Stage, drayage: Deployment, key: string, rows: number): Promise<number> {
  return rate(rows, () => seconds(() => drayage.run('loadIntoTable', inputFor(key))));
}

async function threeRows(stage: Stage, drayage: Deployment): Promise<void> {
  const time = async (load: (key: string) => Promise<unknown>, name: string): Promise<string> => {
    const times: number[] = [];
    // A new object each time, so that no run finds it in the worker's cache.
    for (let round = 0; round < 5; round++) {
      const Key = `three/${name}-${round}.csv`;
      await stage.s3.copyObject({ Bucket: 'bench', Key, CopySource: `bench/${await stage.upload(3)}` });
      await stage.rate(3, async () => times.push(await seconds(() => load(Key))));
    }
    return `${median(times).toFixed(2)} s through ${name}`;
  };
  const viaCli = await time((key) => drayage.run('loadIntoTable', inputFor(key)), 'the CLI');
  const viaClient = await time((key) => drayage.client.run('loadIntoTable', inputFor(key)), 'the client');
  console.log(`  Three rows, median of 5: ${viaCli}, ${viaClient}`);
}

/** `loadIntoTable`, start to result, with every row checked before the first write. */
export default async function load(): Promise<void> {
  const stage = await startStage(0);
  const { upload, rate, boto3 } = stage;
  const drayage = await deploy(stage.env);
  const [all, few, many] = [await upload(ROWS), await upload(BATCH_WRITER_ROWS), await upload(TUNED_ROWS)];
  printRates(await loadRate(stage, drayage, all, ROWS), {
    'One boto3 batch_writer': await rate(BATCH_WRITER_ROWS, () => boto3('batch_writer', few)),
    'boto3 with processes and threads': await rate(TUNED_ROWS, () => boto3('tuned', many)),
  });
  console.log(`  Worker's peak memory: ${await drayage.peakWorkerMb()} MB`);
  await threeRows(stage, drayage);
}
