import { createReadStream } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { S3 } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { deploy, scratchFolder, seconds, startMinio } from './support/harness.js';

export const ROWS = 5_000_000;
export const Bucket = 'bench';

export function* users(count: number): Generator<string> {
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

interface MappingBench {
  s3: S3;
  /** The local copy of the last upload. */
  csv: string;
  upload: (key: string, rows: number) => Promise<void>;
  /** Runs mapFiles through the CLI, checks its count and gives its seconds. */
  map: (key: string, rows: number) => Promise<number>;
  report: (what: string, time: number) => Promise<void>;
}

export async function setUp(): Promise<MappingBench> {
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

  return { s3, csv, upload, map, report };
}
