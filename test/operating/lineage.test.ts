import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { csvOf } from '../dynamodb/support.js';
import { makeBucket, makeTable } from '../support/aws.js';
import { serve } from '../support/proxy.js';
import { deploy, failureOf } from '../support/stack.js';

// The constraints of RunEvent in version 2-0-2 of the OpenLineage schema.
const named = z.strictObject({ namespace: z.string(), name: z.string() });
const runEvent = z.strictObject({
  eventType: z.enum(['START', 'RUNNING', 'COMPLETE', 'ABORT', 'FAIL', 'OTHER']),
  eventTime: z.iso.datetime(),
  producer: z.url(),
  schemaURL: z.url(),
  run: z.strictObject({
    runId: z.uuid(),
    facets: z.record(z.string(), z.looseObject({ _producer: z.url(), _schemaURL: z.url() })),
  }),
  job: named,
  inputs: z.array(named),
  outputs: z.array(named),
});

const events = [];
let down = false;
const baseUrl = await serve(async (request, response) => {
  if (!down && request.url === '/api/v1/lineage') events.push(await json(request));
  response.writeHead(down ? 500 : 201).end();
});
const { drayage } = await deploy({
  config: { connections: { lineage: { type: 'http', baseUrl } }, lineage: { connection: 'lineage' } },
});
const [bucket, table] = await Promise.all([makeBucket({ 'in/a.csv': csvOf(1) }), makeTable()]);
const input = { source: `s3://${bucket}/in/`, table };

const takeEvents = () =>
  events
    .splice(0)
    .map((event) => runEvent.parse(event))
    .sort((left, right) => left.eventTime.localeCompare(right.eventTime));

test('a run reports its start and its end, with its datasets; a dry run reports nothing', async () => {
  await drayage.dryRun('loadIntoTable', input);
  await drayage.run('loadIntoTable', input);
  const [start, complete, ...more] = takeEvents();
  expect([start.eventType, start.run, more]).toEqual(['START', complete.run, []]);
  expect(complete).toMatchObject({
    eventType: 'COMPLETE',
    job: { namespace: 'drayage', name: `loadIntoTable.${table}` },
    inputs: [{ namespace: `s3://${bucket}`, name: 'in' }],
    outputs: [{ namespace: 'arn:aws:dynamodb:us-east-1:123456789012', name: `table/${table}` }],
  });
});

test('a failure carries its message', async () => {
  await failureOf(drayage.run('exportTable', { table: 'absent', destination: `s3://${bucket}/out/` }));
  expect(takeEvents().at(-1)).toMatchObject({
    eventType: 'FAIL',
    run: { facets: { errorMessage: { message: expect.stringContaining('no table absent') } } },
    inputs: [{ name: 'table/absent' }],
    outputs: [{ name: 'out' }],
  });
});

test('a lineage server that is down fails no run', async () => {
  down = true;
  expect((await drayage.run('loadIntoTable', input)).itemsWritten).toBe(1);
});
