import { readFile } from 'node:fs/promises';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { aheadOfRun, checkPipeline, toPipeline } from '../../src/pipelines/check.js';
import { pipelineFilter } from '../../src/pipelines/triggers/loops.js';
import { parseS3Events } from '../../src/pipelines/triggers/s3-events.js';
import { Seen } from '../../src/workflows/triggers/seen.js';
import { NO_PUBLIC_DATA, PUBLIC_DATA } from '../support/stack.js';
import { created, direct, viaEventBridge, viaSns } from './events.js';

const idOf = (message) => parseS3Events(message).objects[0].id;

describe('the parser', () => {
  test.for([
    ['s3-lambda-put', ['sourcebucket/Happy Face.jpg']],
    ['s3-sqs-lambda', ['my-bucket/my-key.log']],
    ['s3-sns-sqs-lambda', ['my-bucket/my-key.log']],
    ['eventbridge-object-created', ['DOC-EXAMPLE-BUCKET1/example-key']],
    ['s3-lambda-lifecycle', []],
    ['s3-test-event', []],
  ])('reads the public sample %s', async ([name, expected], { skip }) => {
    skip(Boolean(NO_PUBLIC_DATA), NO_PUBLIC_DATA);
    const { objects, problem } = parseS3Events(await readFile(`${PUBLIC_DATA}/s3-events/${String(name)}.json`, 'utf8'));
    expect([objects.map(({ bucket, key }) => `${bucket}/${key}`), problem]).toEqual([expected, undefined]);
  });

  test('gives back any key, under one id in every wrapping', async () => {
    const keys = fc
      .string({
        unit: fc.oneof(fc.constantFrom(...' +%2F/=&é'.split('')), fc.string({ unit: 'grapheme', maxLength: 1 })),
        minLength: 1,
      })
      .filter(Boolean);
    const holds = (key) => {
      const record = created('b', key);
      const read = [
        direct(record),
        viaSns(record),
        viaEventBridge(record),
        { Records: [{ Sns: { Message: direct(record) } }] },
      ].flatMap((message) => parseS3Events(message).objects);
      expect(read).toMatchObject(Array(4).fill({ key, id: read[0].id }));
    };
    await fc.assert(fc.property(keys, holds), { seed: 7 });
  });

  test('takes an EventBridge key as it is where it cannot be encoded', () => {
    const keyOf = (key) => parseS3Events(viaEventBridge(created('b', '', { key }))).objects[0];
    for (const key of ['a b+c.csv', '100%.csv', 'é+.csv']) expect(keyOf(key).key).toBe(key);
    expect(keyOf('a+b.csv')).toMatchObject({ key: 'a b.csv', literalKey: 'a+b.csv' });
  });

  test('tells a new write from a repeat, even of equal content', () => {
    const bare = created('b', 'k', { sequencer: undefined });
    const versions = [created('b', 'k'), created('b', 'k'), bare, { ...bare, eventTime: '2024-02-02T00:00:00Z' }];
    expect(new Set([...versions, ...versions].map((record) => idOf(direct(record)))).size).toBe(4);
  });

  test('keeps the good records of a message that has a bad one', () => {
    const message = direct(
      created('b', 'a'),
      created('b', '', { key: '%E9' }),
      { ...created('b', 'gone'), eventName: 'ObjectRemoved:Delete' },
      created('b', 'z'),
    );
    expect(parseS3Events(message)).toMatchObject({
      objects: [{ key: 'a' }, { key: 'z' }],
      problem: 'a key is not properly URL-encoded',
    });
  });

  test.for([
    '',
    'text',
    '{"Records":[',
    '{}',
    'null',
    '7',
    '{"Records":[{"eventName":"ObjectCreated:Put"}]}',
    '['.repeat(999) + ']'.repeat(999),
  ])('calls message %# unreadable', (message) => {
    expect(parseS3Events(message)).toEqual({ objects: [], problem: expect.any(String) });
  });
});

test('a repeat is known for the window, and among the last 100,000', () => {
  const id = (number) => String(number).padStart(11, '0');
  let seen = new Seen([]);
  expect([0, 999, 1011].map((now) => seen.add(id(0), now, 1000))).toEqual([true, false, true]);
  for (let number = 1; number <= 150_000; number++) seen.add(id(number), 2000, 1e9);
  const carried = JSON.stringify(seen.groups);
  seen = new Seen(JSON.parse(carried));
  expect([seen.add(id(50_001), 2000, 1e9), seen.add(id(1), 2000, 1e9), carried.length < 1_200_000]).toEqual([
    false,
    true,
    true,
  ]);
});

test('a trigger takes what it names, and no marker or staged object', () => {
  const taken = (trigger, keys, tasks = {}) =>
    keys.filter((key) => pipelineFilter({ folder: 's3://b/in/', ...trigger }, { tasks })({ bucket: 'b', key }));
  expect(taken({}, ['in/a', 'in/d/', 'in/_SUCCESS', 'in/.drayage/x', 'input/a', 'in/_temporary/a'])).toEqual(['in/a']);
  expect(taken({ match: '*.csv' }, ['in/a.csv', 'in/d/a.csv', 'in/a.csv.gz'])).toEqual(['in/a.csv']);
  expect(taken({ suffix: '_SUCCESS' }, ['in/d/_SUCCESS', 'in/a'])).toEqual(['in/d/_SUCCESS']);
  const map = { run: 'mapFiles', with: { config: 's3://b/rules.json', destination: 's3://b/in/out/' } };
  expect(taken({ suffix: '.csv' }, ['in/a.csv', 'in/out/part.csv'], { map })).toEqual(['in/a.csv']);
});

describe('the check', () => {
  const check = (trigger, task) => () => {
    const pipeline = toPipeline({ name: 'p', trigger, tasks: { task } });
    checkPipeline(pipeline, aheadOfRun(pipeline));
  };
  const map = (destination, target_format = 'parquet') => ({
    run: 'mapFiles',
    with: { source: '{{ event.url }}', destination, config: { mapping_rules: [{ source_field: 'a' }], target_format } },
  });
  const copy = (destination) => ({ run: 'copyObject', with: { source: '{{ event.url }}', destination } });
  const [whole, csv, inbox] = [{ folder: 's3://b' }, { folder: 's3://b/', suffix: '.csv' }, { folder: 's3://b/in/' }];

  test.for([
    [whole, map('s3://b/processed/')],
    [csv, map('s3://b/processed/', 'csv')],
    [inbox, map('s3://{{ event.bucket }}/in/{{ ds }}/')],
    [csv, copy('s3://b/archive/{{ event.key }}')],
    [csv, copy('s3://b/archive/')],
    [inbox, copy('{{ event.url }}.bak')],
    [
      { ...inbox, match: '*/data/*.{csv,tsv}' },
      { run: 'copyPrefix', with: { source: 's3://a/x/', destination: 's3://b/in/copy/' } },
    ],
    [inbox, { ...copy('{{ item.url }}.bak'), forEach: '{{ event.objects }}' }],
    [inbox, { run: 'runGlueJob', with: { job: 'j', arguments: { target_path: 's3://b/in' } } }],
    [inbox, { run: 'runPipeline', with: { definition: { name: 'inner', tasks: { copy: copy('s3://b/in/x') } } } }],
  ])('refuses loop %#', ([trigger, task]) => expect(check(trigger, task)).toThrow('would fire the trigger'));

  test.for([
    [csv, map('s3://b/processed/')],
    [inbox, map('s3://b/processed/', 'csv')],
    [whole, map('s3://other/processed/')],
    [csv, copy('{{ event.url }}.bak')],
    [inbox, copy('s3://b/archive/{{ event.key }}')],
    [inbox, copy("s3://b/{{ event.key | replace_first: 'in/', 'out/' }}")],
    [{ ...whole, match: '*.csv' }, copy('s3://b/archive/')],
    [{ ...whole, match: '!archive/**' }, copy('s3://b/archive/')],
    [whole, copy('s3://{{ vars.archive }}/x')],
  ])('allows pipeline %#', ([trigger, task]) => expect(check(trigger, task)).not.toThrow());

  test.for([
    [{ folder: 's3://b/in' }, 'end the URL with /'],
    [{ ...inbox, suffix: '*.csv' }, 'use `match`'],
    [{ ...inbox, queue: 'q', listEvery: '1m' }, 'give one of'],
    [{ folder: 's3://b/{{ ds }}/' }, 'cannot hold a template'],
    [{ ...inbox, batchWindow: 60 }, 'with its unit'],
  ])('explains wrong trigger %#', ([trigger, message]) => expect(check(trigger, { run: 'noop' })).toThrow(message));
});
