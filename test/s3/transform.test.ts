import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { listKeys, makeBucket, putObjects, readText, s3 } from '../support/aws.js';
import { serve } from '../support/proxy.js';
import { failureOf, scratchFolder, unique } from '../support/stack.js';
import { activityRunner } from './helpers.js';

const node = (script) => [
  process.execPath,
  '-e',
  `const [a, b, ...rest] = process.argv.slice(1), fs = require('fs'); ${script}`,
];
const programs = {
  upper: node(`fs.writeFileSync(b, fs.readFileSync(a, 'utf8').toUpperCase() + rest.join('|'))`),
  idle: node(''),
  blank: node(`fs.writeFileSync(b, '')`),
  missing: '/no/such/program',
  fails: {
    command: node(`for (let i = 0; i < 99; i++) console.error('line', i, process.env.TOKEN); process.exitCode = 3`),
    env: { TOKEN: { env: 'TRANSFORM_TEST_TOKEN' } },
  },
  echo: node(`console.log(JSON.stringify([a, b]))`),
  // It ignores SIGTERM, and has a child of its own whose id it writes to a file.
  stubborn: node(`process.on('SIGTERM', () => {}); console.log('working');
    fs.writeFileSync(a, String(require('child_process').spawn('sleep', ['60']).pid)); setTimeout(() => {}, 60000)`),
};
process.env.TRANSFORM_TEST_TOKEN = 'hunter2-token';
const transforms = {
  reverse: async ({ inputPath, outputPath }) => writeFile(outputPath, (await readFile(inputPath)).reverse()),
  throws: () => Promise.reject(new Error('bad row')),
  hangs: () => new Promise(() => {}),
};
const run = activityRunner({ config: { programs }, transforms });
let bucket;
beforeAll(async () => void (bucket = await makeBucket()));

async function transform(content, options, from = 'in.csv', to = from) {
  const folder = unique('case');
  await putObjects(bucket, { [`${folder}/a/${from}`]: content });
  const Key = `${folder}/b/${to}`;
  try {
    await run('transformObject', {
      source: `s3://${bucket}/${folder}/a/${from}`,
      destination: `s3://${bucket}/${Key}`,
      ...options,
    });
  } catch (error) {
    expect(await listKeys(bucket, Key)).toEqual([]);
    throw error;
  }
  const bytes = Buffer.from(await (await s3.getObject({ Bucket: bucket, Key })).Body.transformToByteArray());
  return String(to.endsWith('.gz') ? gunzipSync(bytes) : bytes);
}

describe('programs and functions', () => {
  test('get the paths and then their arguments, which no shell reads', async () => {
    expect(await transform('a', { program: 'upper', args: ['$(id); x', 7] })).toBe('A$(id); x|7');
    expect(await transform('ab', { function: 'reverse' })).toBe('ba');
    expect(await transform('a', { program: 'blank', allowEmpty: true })).toBe('');
    expect(await run('runProgram', { program: 'echo', args: ['a b', '*'] })).toEqual({
      output: '["a b","*"]\n',
      truncated: false,
    });
  });

  test.each([
    [{ program: '/bin/cp' }, 'NotRegistered', /no "\/bin\/cp"/],
    [{ program: 'constructor' }, 'NotRegistered', /programs/],
    [{ function: 'revers' }, 'NotRegistered', /Did you mean "reverse"/],
    [{ program: 'missing' }, 'ProgramFailed', /Cannot start/],
    [{ program: 'fails' }, 'ProgramFailed', /code 3. Its last output:\nline 79 \[secret\].*line 98 \[secret\]$/s],
    [{ program: 'idle' }, 'NoOutput', /wrote no file/],
    [{ program: 'blank' }, 'NoOutput', /allowEmpty/],
    [{ function: 'throws' }, 'TransformFailed', /bad row/],
    [{ function: 'hangs', timeout: '500ms' }, 'Timeout', /500ms/],
  ])('%j fails and uploads nothing', async (options, type, message) => {
    expect(await failureOf(transform('a', options))).toMatchObject({
      type,
      nonRetryable: true,
      message: expect.stringMatching(message),
    });
  });

  test('a taken destination is found before the work, and a retry in place does not transform twice', async () => {
    await putObjects(bucket, { same: 'ab' });
    const input = { source: `s3://${bucket}/same`, destination: `s3://${bucket}/same` };
    expect((await failureOf(run('transformObject', { ...input, function: 'throws' }))).type).toBe('ObjectExists');
    for (const attempt of [1, 2])
      await run('transformObject', { ...input, function: 'reverse', replace: true }, { activityId: 'one', attempt });
    expect(await readText(bucket, 'same')).toBe('ba');
  });

  test.concurrent.for(['timeout', 'cancel'])('a %s ends a program and its children', async (ending, { expect }) => {
    const pidFile = join(await scratchFolder(), 'pid');
    const running = run('runProgram', {
      program: 'stubborn',
      args: [pidFile],
      timeout: ending === 'timeout' ? '4s' : '1h',
    });
    const failure = failureOf(running);
    await expect.poll(() => readFile(pidFile, 'utf8')).toMatch(/\d/);
    if (ending === 'cancel') running.environment.cancel();
    expect(await failure).toMatchObject({
      ...(ending === 'timeout' ? { type: 'Timeout' } : { name: 'CancelledFailure' }),
      message: expect.stringContaining('working'),
    });
    const status = `/proc/${await readFile(pidFile, 'utf8')}/status`;
    await expect.poll(() => readFile(status, 'utf8').catch(() => 'gone')).toMatch(/gone|zombie/);
  });

  test('an interrupted program starts again only when asked', async () => {
    expect((await failureOf(run('runProgram', { program: 'echo' }, { attempt: 2 }))).type).toBe('Interrupted');
    expect((await run('runProgram', { program: 'echo', retry: true }, { attempt: 2 })).output).toBe('[null,null]\n');
  });
});

describe('select', () => {
  const PEOPLE = 'Name,Zip,Note\nJane,007,"a, ""b"""\n#Joe,12,\n';
  const BIG = '12345678901234567890123456789012345678';
  const RECORDS = `{"id":${BIG},"at":"2024-01-01T00:00:00+08:00","p":1.10,"geo":{"city":"Oslo"},"tags":["x","y"]}\n{"id":2,"p":2,"geo":{"city":"Rome"}}\n`;

  test.each([
    [PEOPLE, "SELECT * FROM s3object s WHERE s.Name = 'Jane'", {}, 'Jane,007,"a, ""b"""\n'],
    [PEOPLE, 'SELECT * FROM S3Object;', {}, PEOPLE.replace('#Joe', '"#Joe"')],
    [PEOPLE, 'SELECT s._2 FROM s3object s LIMIT 2', {}, 'Zip\n007\n'],
    [PEOPLE, 'SELECT s._2 FROM s3object s', { selectInput: { header: 'ignore' } }, '007\n12\n'],
    [
      PEOPLE,
      "SELECT name, zip FROM s3object WHERE note = ''",
      { selectOutput: { format: 'json' } },
      '{"Name":"#Joe","Zip":"12"}\n',
    ],
    [
      PEOPLE,
      'SELECT count(*), sum(CAST(zip AS INT)) AS total FROM s3object',
      { selectOutput: { header: true, delimiter: ';' } },
      '_1;total\n2;19\n',
    ],
    [PEOPLE, "SELECT * FROM s3object s WHERE s.Name = 'from s3object[*].x'", {}, ''],
    [PEOPLE, 'SELECT s.Name FROM s3object s LIMIT 1', { program: 'upper' }, 'JANE\n'],
    ['\ufeffReport\r\n\r\nName;Zip\r\nJane;007\r\nJoe;1\r\n', 'SELECT s.Zip FROM s3object s', {}, '007\n1\n'],
    [
      'a\n16777217.5\n',
      'SELECT CAST(a AS FLOAT), CAST(a AS DECIMAL) > 16777217.49999 FROM s3object',
      {},
      '16777217.5,true\n',
    ],
    [gzipSync(PEOPLE), 'SELECT s.Zip FROM s3object s', {}, '007\n12\n'],
    ['', "SELECT s.Name FROM s3object s WHERE s.Zip = '1'", {}, ''],
  ])('CSV (%#)', async (content, select, options, expected) => {
    expect(await transform(content, { select, ...options })).toBe(expected);
  });

  test.each([
    [RECORDS, "SELECT * FROM s3object s WHERE s.geo.city = 'Oslo'", 'out.json', `${RECORDS.split('\n')[0]}\n`],
    [
      RECORDS,
      'SELECT s.id, s."at", s.tags[0] AS tag FROM s3object s WHERE s.p < 2',
      'out.json.gz',
      `{"id":${BIG},"at":"2024-01-01T00:00:00+08:00","tag":"x"}\n`,
    ],
    [RECORDS, 'SELECT s.id, s.geo FROM s3object s WHERE s.id = 2', 'out.csv', '2,"{""city"":""Rome""}"\n'],
    [
      '{\n"data": [{"n": 1}, {"n": 0.1234567890123456789012}]}',
      'SELECT d.n FROM S3Object[*].data[*] d WHERE d.n < 1',
      'out.json',
      '{"n":0.1234567890123456789012}\n',
    ],
    ['[{"v": -99}, {"v": "dry"}]', "SELECT s.v FROM S3Object[*][*] s WHERE s.v = 'dry'", 'out.json', '{"v":"dry"}\n'],
  ])('JSON (%#)', async (content, select, to, expected) => {
    expect(await transform(content, { select }, 'in.json', to)).toBe(expected);
  });

  test.each([
    [PEOPLE, 'SELECT s.Nmae FROM s3object s', 'InvalidQuery', /Nmae/],
    [PEOPLE, 'SELEC 1', 'InvalidQuery', /syntax error/],
    [PEOPLE, 'SELECT 1; SELECT 2', 'InvalidQuery', /one SELECT/],
    [PEOPLE, 'SET enable_external_access = true', 'InvalidQuery', /one SELECT/],
    ['a,b\n1,2\n1,2,3\n', 'SELECT a FROM s3object', 'UnreadableFile', /line 3/],
  ])('refuses (%#)', async (content, select, type, message) => {
    expect(await failureOf(transform(content, { select }))).toMatchObject({
      type,
      message: expect.stringMatching(message),
    });
  });

  test("reaches neither the worker's files nor the network", async () => {
    const file = join(await scratchFolder(), 'private.csv');
    await writeFile(file, 'private');
    let requests = 0;
    const url = await serve((_, response) => response.end(String(++requests)));
    for (const from of [`read_text('${file}')`, `'${file}'`, `read_csv('${url}/a.csv')`]) {
      expect((await failureOf(transform(PEOPLE, { select: `SELECT * FROM ${from}` }))).type).toBe('InvalidQuery');
    }
    expect(requests).toBe(0);
  });

  test('stops at the timeout', async () => {
    const select = 'SELECT sum(hash(range)) FROM range(100000000000)';
    expect((await failureOf(transform(PEOPLE, { select, timeout: '1s' }))).type).toBe('Timeout');
  });
});
