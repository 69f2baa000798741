import { createReadStream } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Upload } from '@aws-sdk/lib-storage';
import { execa } from 'execa';
import pMap from 'p-map';
import { atEnd, deploy, peer, scratchFolder, seconds, startMinio } from './support/harness.js';

const ROWS = 5_000_000;
const TINY_FILES = 10_000;
const ROUNDS = 3;
const Bucket = 'bench';

function* users(count: number): Generator<string> {
  let text = 'user_id,name,signup_date,email,country\n';
  for (let id = 0; id < count; id++) {
    const day = `20${10 + (id % 15)}-0${1 + (id % 9)}-${10 + (id % 19)}`;
    text += `${id},User ${id % 9973},${day},User.${id}@Example.COM,C${id % 50}\n`;
    if (text.length < 2 ** 20) continue;
    yield text;
    text = '';
  }
  yield text;
}

/** Gives a function that runs the job in one long-lived Spark session, and returns its seconds. */
async function startSpark(source: string, destination: string): Promise<() => Promise<number>> {
  const python = await peer('python', 'pyspark', 'openjdk=17');
  const env = { JAVA_HOME: join(dirname(python), '../lib/jvm'), PYSPARK_PYTHON: python, SPARK_LOCAL_IP: '127.0.0.1' };
  const spark = execa(python, ['bench/map-files-spark.py', source, destination], { env, reject: false });
  atEnd(() => spark.stdin.end() && spark);
  const answers = createInterface(spark.stdout)[Symbol.asyncIterator]();
  return async () => {
    spark.stdin.write('\n');
    const { done, value } = await answers.next();
    if (done) throw new Error(`Spark ended:\n${(await spark).stderr}`);
    return Number(value);
  };
}

const median = (times: number[]): number => times.toSorted((a, b) => a - b)[times.length >> 1] ?? NaN;

export default async function mapFiles(): Promise<void> {
  const [folder, { url, s3 }] = await Promise.all([scratchFolder(), startMinio()]);
  const csv = join(folder, 'users.csv');
  const upload = async (Key: string, rows: number): Promise<void> => {
    await writeFile(csv, users(rows));
    await new Upload({ client: s3, params: { Bucket, Key, Body: createReadStream(csv) }, partSize: 2 ** 26 }).done();
  };
  await s3.createBucket({ Bucket });
  const drayage = await deploy({ AWS_ENDPOINT_URL: url });
  const config = JSON.parse(await readFile('test/fixtures/cases/mapping-rules.json', 'utf8'));
  const map = (key: string, rows: number): Promise<number> =>
    seconds(async () => {
      const input = { source: `s3://${Bucket}/${key}`, destination: `s3://${Bucket}/out/`, config };
      const { rowsWritten } = await drayage.run<{ rowsWritten: number }>('mapFiles', input);
      if (rowsWritten !== rows) throw new Error(`Wrote ${rowsWritten} of ${rows} rows.`);
    });
  const report = async (what: string, time: number): Promise<void> =>
    console.log(`${what}: ${time.toFixed(2)} s; the worker's peak so far ${await drayage.peakWorkerMb()} MB`);

  await upload('users.csv', ROWS);
  const spark = await startSpark(csv, join(folder, 'spark'));
  const rounds: [ours: number, theirs: number][] = [];
  // The first round only warms both up.
  for (let round = 0; round <= ROUNDS; round++) rounds.push([await map('users.csv', ROWS), await spark()]);
  const [ours, theirs] = [
    median(rounds.slice(1).map(([time]) => time)),
    median(rounds.slice(1).map(([, time]) => time)),
  ];
  await report(`mapFiles, ${ROWS} rows, MinIO to MinIO`, ours);
  console.log(`Warm Spark on local disk: ${theirs.toFixed(2)} s, so mapFiles is ${(theirs / ours).toFixed(1)}x`);
  if (process.env.BENCH_QUICK) return;

  const Body = [...users(3)].join('');
  const keys = Array.from({ length: TINY_FILES }, (_, index) => `tiny/${index}.csv`);
  await pMap(keys, (Key) => s3.putObject({ Bucket, Key, Body }), { concurrency: 16 });
  await report(`${TINY_FILES} files of 3 rows`, await map('tiny/', TINY_FILES * 3));

  await upload('tenfold.csv', ROWS * 10);
  await report(`${ROWS * 10} rows in one file`, await map('tenfold.csv', ROWS * 10));
}
