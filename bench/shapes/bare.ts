// What one would write with the SDK and DuckDB alone: no checks, no exact numbers, no checkpoints and no Temporal.
import { createReadStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { type AttributeValue, DynamoDB, paginateScan } from '@aws-sdk/client-dynamodb';
import { paginateListObjectsV2, type S3 } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import { DuckDBInstance } from '@duckdb/node-api';
import pMap, { pMapIterable } from 'p-map';
import { SANDBOX_CREDENTIALS, SANDBOX_REGION } from '../../src/sandbox/credentials.js';
import { scratchFolder } from '../support/harness.js';

type Item = Record<string, AttributeValue>;

const Bucket = 'bench';
const AT_ONCE = 32;
const SEGMENTS = 4;

export class Bare {
  private readonly dynamodb: DynamoDB;

  constructor(
    private readonly s3: S3,
    endpoint: string,
  ) {
    this.dynamodb = new DynamoDB({ endpoint, region: SANDBOX_REGION, credentials: { ...SANDBOX_CREDENTIALS } });
  }

  async list(Prefix: string): Promise<string[]> {
    const keys: string[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.s3 }, { Bucket, Prefix }))
      keys.push(...Contents.map(({ Key = '' }) => Key));
    return keys;
  }

  async upload(Key: string, Body: Readable): Promise<void> {
    await new Upload({ client: this.s3, params: { Bucket, Key, Body }, partSize: 2 ** 23 }).done();
  }

  async load(prefix: string): Promise<void> {
    const put = (items: Item[]): Promise<unknown> =>
      this.dynamodb.batchWriteItem({ RequestItems: { target: items.map((Item) => ({ PutRequest: { Item } })) } });
    await pMap(this.batches(prefix), put, { concurrency: AT_ONCE });
  }

  /** Converts files to gzipped DynamoDB JSON, as an import or a bulk put needs them. */
  async stage(prefix: string): Promise<void> {
    const lines = Readable.from(this.batches(prefix)).map((items: Item[]) =>
      items.map((Item) => `${JSON.stringify({ Item })}\n`).join(''),
    );
    await this.upload('bare/staged.json.gz', lines.pipe(createGzip({ level: 1 })));
  }

  /** Downloads the files, and uploads what DuckDB's `COPY (query) TO` makes of them. */
  async query(prefix: string, query: (files: string) => string, format: string): Promise<void> {
    const [folder, keys] = [await scratchFolder(), await this.list(prefix)];
    const extension = /\.[a-z.]+$/.exec(keys[0] ?? '')?.[0];
    await mkdir(join(folder, 'in'));
    const download = async (key: string, at: number): Promise<void> =>
      writeFile(join(folder, 'in', `${at}${extension}`), await this.open(key));
    await pMap(keys, download, { concurrency: AT_ONCE });
    const files = `${extension === '.jsonl' ? 'read_json' : 'read_csv'}('${folder}/in/*')`;
    await this.copyOut(query(files), format);
  }

  async export(format: string): Promise<void> {
    const folder = await scratchFolder();
    const asLine = (Item: Item): string =>
      `${JSON.stringify(format === 'dynamodb-json' ? { Item } : unmarshall(Item))}\n`;
    const exportSegment = async (_: unknown, Segment: number): Promise<void> => {
      const pages = paginateScan({ client: this.dynamodb }, { TableName: 'target', Segment, TotalSegments: SEGMENTS });
      const lines = Readable.from(pages).map(({ Items }: { Items: Item[] }) => Items.map(asLine).join(''));
      await (format === 'parquet'
        ? writeFile(join(folder, `${Segment}`), lines)
        : this.upload(`bare/${Segment}`, lines));
    };
    await Promise.all(Array.from({ length: SEGMENTS }, exportSegment));
    if (format === 'parquet') await this.copyOut(`FROM read_json('${folder}/*')`, format);
  }

  async copy(prefix: string, destination: string): Promise<void> {
    const copy = (key: string): Promise<unknown> =>
      this.s3.copyObject({
        Bucket,
        Key: destination + key.slice(prefix.length),
        CopySource: encodeURI(`${Bucket}/${key}`),
      });
    await pMap(await this.list(prefix), copy, { concurrency: 64 });
  }

  async delete(prefix: string): Promise<void> {
    const keys = (await this.list(prefix)).map((Key) => ({ Key }));
    const batches = Array.from({ length: Math.ceil(keys.length / 1000) }, () => keys.splice(0, 1000));
    await pMap(batches, (Objects) => this.s3.deleteObjects({ Bucket, Delete: { Objects, Quiet: true } }));
  }

  private async copyOut(query: string, format: string): Promise<void> {
    const path = join(await scratchFolder(), 'out');
    const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
    await (await instance.connect()).run(`COPY (${query}) TO '${path}' (FORMAT ${format})`);
    instance.closeSync();
    await this.upload('bare/out', createReadStream(path));
  }

  private async open(Key: string): Promise<Readable> {
    return (await this.s3.getObject({ Bucket, Key })).Body as Readable;
  }

  private async *batches(prefix: string): AsyncIterable<Item[]> {
    let batch: Item[] = [];
    const open = async (key: string): Promise<[string, Readable]> => [key, await this.open(key)];
    for await (const [key, body] of pMapIterable(await this.list(prefix), open, { concurrency: AT_ONCE })) {
      let names: string[] | undefined;
      for await (const line of createInterface(key.endsWith('.gz') ? body.pipe(createGunzip()) : body)) {
        if (key.endsWith('.jsonl')) batch.push(marshall(JSON.parse(line)));
        else if (!names) names = line.split(',');
        else batch.push(Object.fromEntries(line.split(',').map((S, at) => [names?.[at], { S }])));
        if (batch.length < 25) continue;
        yield batch;
        batch = [];
      }
    }
    if (batch.length > 0) yield batch;
  }
}
