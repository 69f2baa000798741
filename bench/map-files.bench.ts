import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { ROWS, setUp } from './map-files-setup.js';
import { atEnd, median, peer } from './support/harness.js';

const ROUNDS = 3;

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

export default async function mapFiles(): Promise<void> {
  const { csv, upload, map, report } = await setUp();
  const spark = await startSpark(csv, `${csv}.spark`);
  for (const rows of [ROWS, ROWS * 4]) {
    await upload('users.csv', rows);
    const rounds: [ours: number, theirs: number][] = [];
    // The first round only warms both up.
    for (let round = 0; round <= ROUNDS; round++) rounds.push([await map('users.csv', rows), await spark()]);
    const [ours, theirs] = [
      median(rounds.slice(1).map(([time]) => time)),
      median(rounds.slice(1).map(([, time]) => time)),
    ];
    await report(`mapFiles, ${rows} rows, MinIO to MinIO`, ours);
    console.log(`Warm Spark on local disk: ${theirs.toFixed(2)} s, so mapFiles is ${(theirs / ours).toFixed(1)}x`);
  }
}
