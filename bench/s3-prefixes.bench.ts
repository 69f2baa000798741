import { paginateListObjectsV2 } from '@aws-sdk/client-s3';
import { execa } from 'execa';
import pMap from 'p-map';
import { AWS_ENV, deploy, median, peer, seconds, startHelper, startMinio } from './support/harness.js';

const OBJECTS = 10_000;
const ROUNDS = 3;
/** The keys under `in/00`. */
const SERIAL_OBJECTS = 100;

/** Copy, list and delete beside s5cmd, on a MinIO that is 20 ms away. */
export default async function s3Prefixes(): Promise<void> {
  const [{ url, s3 }, s5cmd, python] = await Promise.all([
    // On a disk, MinIO's own syncing sets the pace of every client.
    startMinio('/dev/shm'),
    peer('s5cmd', 's5cmd'),
    peer('python', 'boto3'),
  ]);
  const far = await startHelper('bench/support/delay.ts', new URL(url).port, '20');
  const Bucket = 'bench';
  await s3.createBucket({ Bucket });
  const keys = Array.from({ length: OBJECTS }, (_, at) => `in/${String(at).padStart(4, '0')}.json`);
  await pMap(keys, (Key) => s3.putObject({ Bucket, Key, Body: Key.repeat(20) }), { concurrency: 16 });
  const expectUnder = async (Prefix: string, expected: number): Promise<void> => {
    let found = 0;
    for await (const page of paginateListObjectsV2({ client: s3 }, { Bucket, Prefix })) found += page.KeyCount ?? 0;
    if (found !== expected) throw new Error(`${Prefix} holds ${found} objects, not ${expected}.`);
  };
  const env = { ...AWS_ENV, AWS_ENDPOINT_URL: far };
  const drayage = await deploy(env);
  const theirs = (...args: string[]): Promise<unknown> => execa(s5cmd, ['--endpoint-url', far, ...args], { env });
  const manifest = { manifest: 's3://bench/list.jsonl', replace: true };
  const steps: Record<string, [ours: () => Promise<unknown>, theirs: () => Promise<unknown>, left: number]> = {
    copyPrefix: [
      () => drayage.run('copyPrefix', { source: 's3://bench/in/', destination: 's3://bench/ours/' }),
      () => theirs('cp', 's3://bench/in/*', 's3://bench/theirs/'),
      OBJECTS,
    ],
    listObjects: [
      () => drayage.run('listObjects', { prefix: 's3://bench/ours/', ...manifest }),
      () => theirs('ls', 's3://bench/theirs/*'),
      OBJECTS,
    ],
    deleteObjects: [
      () => drayage.run('deleteObjects', { prefix: 's3://bench/ours/' }),
      () => theirs('rm', 's3://bench/theirs/*'),
      0,
    ],
  };
  const times: { name: string; ours: number; s5cmd: number }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, [runOurs, runTheirs, left]] of Object.entries(steps)) {
      times.push({ name, ours: await seconds(runOurs), s5cmd: await seconds(runTheirs) });
      await Promise.all([expectUnder('ours/', left), expectUnder('theirs/', left)]);
    }
  }
  const rate = (name: string, whose: 'ours' | 's5cmd'): number =>
    Math.round(OBJECTS / median(times.filter((time) => time.name === name).map((time) => time[whose])));
  for (const name of Object.keys(steps)) {
    const [ours, peers] = [rate(name, 'ours'), rate(name, 's5cmd')];
    console.log(`  ${name}: ${ours} objects/s; s5cmd ${peers}/s; Drayage is ${(ours / peers).toFixed(2)}x that`);
  }
  const { stdout } = await execa(python, ['bench/s3/serial-copy.py', 'in/00', 'serial/'], { env });
  await expectUnder('serial/', SERIAL_OBJECTS);
  const serial = SERIAL_OBJECTS / Number(stdout);
  const ratio = (rate('copyPrefix', 'ours') / serial).toFixed(1);
  console.log(`  A serial boto3 copy: ${Math.round(serial)} objects/s; copyPrefix is ${ratio}x that`);
}
