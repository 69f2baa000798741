import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { S3 } from '@aws-sdk/client-s3';
import { execa } from 'execa';
import { AWS_ENV, type Env, peer, scratchFolder, startHelper, startMinio } from '../support/harness.js';
import { csvChunks } from './rows.js';

export interface Stage {
  env: Env;
  s3: S3;
  sinkUrl: string;
  /** Uploads a CSV of this many rows, and returns its key in the bucket `bench`. */
  upload: (rows: number) => Promise<string>;
  /** Runs `work`, which returns its seconds, confirms that the sink got exactly `items`, and gives the rate. */
  rate: (items: number, work: () => Promise<number>) => Promise<number>;
  boto3: (method: string, argument: string) => Promise<number>;
}

/** MinIO for files, and the counting sink for DynamoDB. Its tables hold `tableRows` items. */
export async function startStage(tableRows: number): Promise<Stage> {
  const [{ url, s3 }, python, sinkUrl] = await Promise.all([
    startMinio(),
    peer('python', 'boto3'),
    startHelper('bench/dynamodb/sink.ts', `${tableRows}`),
  ]);
  await s3.createBucket({ Bucket: 'bench' });
  const env = { ...AWS_ENV, AWS_ENDPOINT_URL_S3: url, AWS_ENDPOINT_URL_DYNAMODB: sinkUrl };
  return {
    env,
    s3,
    sinkUrl,
    async upload(rows) {
      const path = join(await scratchFolder(), 'rows.csv');
      await pipeline(csvChunks(rows), createWriteStream(path));
      await s3.putObject({ Bucket: 'bench', Key: `${rows}.csv`, Body: createReadStream(path) });
      return `${rows}.csv`;
    },
    async rate(items, work) {
      const took = await work();
      const received = Number(await (await fetch(sinkUrl)).text());
      if (received !== items) throw new Error(`The sink got ${received} items, not ${items}.`);
      return Math.round(items / took);
    },
    boto3: async (method, argument) =>
      Number((await execa(python, ['bench/dynamodb/peers.py', method, argument], { env })).stdout),
  };
}

export function printRates(ours: number, rates: Record<string, number>): void {
  console.log(`  Drayage: ${ours} items/s`);
  for (const [name, rate] of Object.entries(rates)) {
    console.log(`  ${name}: ${rate} items/s; Drayage is ${(ours / rate).toFixed(1)}x that`);
  }
}
