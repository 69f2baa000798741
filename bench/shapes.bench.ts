// Large inputs of odd shapes, through each interface, beside a bare loop.
// `BENCH_ONLY` is a regex for the cases, and `BENCH_VIA` one for the interfaces.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import pMap from 'p-map';
import type { OperationName } from '../src/client.js';
import { startStage } from './dynamodb/stage.js';
import { Bare } from './shapes/bare.js';
import { type Shape, SHAPES, TINY_FILES, tinyFile, tinyKey, writeShape } from './shapes/files.js';
import { deploy, scratchFolder, seconds } from './support/harness.js';

const TABLE_ROWS = 500_000;
const TINY = '10,000 tiny files with long non-ASCII keys';

interface Case {
  operation: OperationName;
  shape: string;
  /** `fresh` is a new name for each run. */
  input: (fresh: string) => object;
  bare: (fresh: string) => Promise<unknown>;
  /** What the result must say. */
  expected: object;
  /** Untimed, before each run. */
  prepare?: (fresh: string) => Promise<unknown>;
}

/** An option that differs from run to run, and changes nothing, keeps the worker's cache out of it. */
const uncached = (fresh: string): object => ({ dateFormat: `yyyy-MM-dd'${fresh}'` });
const at = (key: string): string => `s3://bench/${key}`;

function readingCases(bare: Bare, shape: string, { name, rows, header }: Omit<Shape, 'row'>): Case[] {
  const source = (fresh: string): object => ({ source: at(`${name}/`), ...uncached(fresh) });
  const fields = header ?? ['id', name.startsWith('deep') ? 'tree' : 'text'];
  const config = { mapping_rules: fields.map((source_field) => ({ source_field })) };
  const written = { itemsWritten: rows };
  const cases: Omit<Case, 'shape'>[] = [
    {
      operation: 'loadIntoTable',
      input: (fresh) => ({ ...source(fresh), table: 'target' }),
      bare: () => bare.load(`${name}/`),
      expected: written,
    },
    {
      operation: 'importToNewTable',
      input: (fresh) => ({
        ...source(fresh),
        table: `new-rows-${rows}-${fresh}`,
        partitionKey: 'id',
        checkEveryRow: true,
      }),
      bare: () => bare.stage(`${name}/`),
      expected: written,
    },
    {
      operation: 'mapFiles',
      input: (fresh) => ({ source: at(`${name}/`), config, destination: at(`out/${fresh}/`) }),
      bare: () => bare.query(`${name}/`, (files) => `FROM ${files}`, 'parquet'),
      expected: { rowsWritten: rows },
    },
  ];
  return cases.map((each) => ({ ...each, shape }));
}

function otherCases(bare: Bare): Case[] {
  const { name, rows } = SHAPES['one huge gzip'];
  const [gzip, large] = [`${name}/${name}`, `large.jsonl/large.jsonl`];
  const listing = { shape: TINY, bare: () => bare.list('tiny/'), expected: { objectCount: TINY_FILES } };
  const where = "WHERE s.city LIKE '%7'";
  return [
    ...['dynamodb-json', 'jsonl', 'parquet'].map((format): Case => ({
      operation: 'exportTable',
      shape: `500,000 items to ${format}`,
      input: (fresh) => ({ table: 'target', format, destination: at(`out/${fresh}/`) }),
      bare: () => bare.export(format),
      expected: { itemsWritten: TABLE_ROWS },
    })),
    {
      operation: 'bulkPutIntoTable',
      shape: 'one huge gzip',
      input: (fresh) => ({ source: at(gzip), table: `rows-${rows}`, ...uncached(fresh) }),
      bare: () => bare.stage(gzip),
      expected: { itemsWritten: rows },
    },
    {
      operation: 'transformObject',
      shape: 'select on one huge gzip',
      input: (fresh) => ({
        source: at(gzip),
        destination: at(`out/${fresh}.csv`),
        select: `SELECT * FROM s3object s ${where}`,
      }),
      bare: () => bare.query(gzip, (files) => `FROM ${files} s ${where}`, 'csv'),
      expected: {},
    },
    {
      operation: 'copyObject',
      shape: 'the file of 300 KB items',
      input: (fresh) => ({ source: at(large), destination: at(`out/${fresh}`) }),
      bare: (fresh) => bare.copy(large, `out/${fresh}`),
      expected: { objectCount: 1 },
    },
    {
      ...listing,
      operation: 'copyPrefix',
      input: (fresh) => ({ source: at('tiny/'), destination: at(`out/${fresh}/`) }),
      bare: (fresh) => bare.copy('tiny/', `out/${fresh}/`),
    },
    {
      ...listing,
      operation: 'deleteObjects',
      prepare: (fresh) => bare.copy('tiny/', `out/${fresh}/`),
      input: (fresh) => ({ prefix: at(`out/${fresh}/`) }),
      bare: (fresh) => bare.delete(`out/${fresh}/`),
    },
    { ...listing, operation: 'listObjects', input: (fresh) => ({ prefix: at('tiny/'), manifest: at(`out/${fresh}`) }) },
    { ...listing, operation: 'waitForKeys', input: () => ({ keys: at('tiny/**.csv'), mode: 'glob' }) },
    { ...listing, operation: 'waitForStablePrefix', input: () => ({ prefix: at('tiny/'), quietFor: '0s' }) },
  ];
}

export default async function shapes(): Promise<void> {
  const { env, s3, sinkUrl } = await startStage(TABLE_ROWS);
  const bare = new Bare(s3, sinkUrl);
  const cases = [
    ...Object.entries(SHAPES).flatMap(([name, shape]) => readingCases(bare, name, shape)),
    ...readingCases(bare, TINY, { name: 'tiny', rows: TINY_FILES, header: ['id', 'city'] }),
    ...otherCases(bare),
  ].filter(({ operation, shape }) => new RegExp(process.env.BENCH_ONLY ?? '').test(`${operation}, ${shape}`));
  for (const [name, shape] of Object.entries(SHAPES)) {
    if (!cases.some((each) => each.shape.includes(name))) continue;
    const path = join(await scratchFolder(), shape.name);
    await writeShape(shape, path);
    await bare.upload(`${shape.name}/${shape.name}`, createReadStream(path));
  }
  const putTiny = (_: unknown, index: number): Promise<unknown> =>
    s3.putObject({ Bucket: 'bench', Key: tinyKey(index), Body: tinyFile(index) });
  if (cases.some(({ shape }) => shape === TINY))
    await pMap(Array.from({ length: TINY_FILES }), putTiny, { concurrency: 16 });

  const { run, client, peakWorkerMb } = await deploy(env);
  const interfaces: Record<string, (operation: OperationName, input: object) => Promise<unknown>> = {
    cli: run,
    client: (operation, input) => client.run(operation, input as never),
    async pipeline(operation, input) {
      const definition = { name: 'bench', tasks: { only: { run: operation, with: { ...input } } } };
      const started = await client.start('runPipeline', { definition });
      await started.result();
      return (await client.pipelines.results(started.id)).tasks.only?.result;
    },
  };
  let runs = 0;
  console.log('  | Operation | Input | CLI | Client | Pipeline | Bare loop | Client to bare |');
  for (const { operation, shape, input, expected, prepare, bare: loop } of cases) {
    const time = async (work: (fresh: string) => Promise<unknown>): Promise<number> => {
      const fresh = String(++runs);
      await prepare?.(fresh);
      return seconds(() => work(fresh));
    };
    const times: number[] = [];
    for (const [name, through] of Object.entries(interfaces)) {
      const checked = async (fresh: string): Promise<void> => {
        const result = (await through(operation, input(fresh))) as Record<string, unknown>;
        if (Object.entries(expected).some(([name, value]) => result[name] !== value))
          throw new Error(`${operation} on ${shape} gave ${JSON.stringify(result).slice(0, 500)}`);
      };
      times.push(name.match(process.env.BENCH_VIA ?? '') ? await time(checked) : NaN);
    }
    times.push(await time(loop));
    const ratio = ((times[1] ?? NaN) / (times[3] ?? NaN)).toFixed(2);
    console.log(`  | \`${operation}\` | ${shape} | ${times.map((took) => took.toFixed(1)).join(' | ')} | ${ratio} |`);
  }
  console.log(`  Worker's peak memory: ${await peakWorkerMb()} MB`);
}
