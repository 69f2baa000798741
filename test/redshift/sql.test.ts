import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { describe, expect, test } from 'vitest';
import { createActivities } from '../../src/activities/index.js';
import { SANDBOX_CREDENTIALS } from '../../src/sandbox/credentials.js';
import { awsError, LOST } from '../support/proxy.js';
import { failureOf, stack, unique } from '../support/stack.js';
import { deployRedshift, REAL } from './warehouse.js';

const { drayage, redshift, proxy, config, makeTable, rowsOf, stall, failOnce } = await deployRedshift();
const run = (sql, more) => drayage.run('runRedshiftSql', { sql, ...more });

test('numbers arrive with every digit, and two columns of one name both stay', async () => {
  const { rows } = await run(`SELECT 9007199254740993::bigint AS n, 9007199254740991::bigint AS n, 'NaN'::float8 AS f,
    12345678901234567890.123456789012345678::decimal(38,18) AS d, NULL AS z, '{"longValue":9007199254740993}' AS t`);
  expect(rows).toEqual([
    {
      n: '9007199254740993',
      n_2: 9007199254740991,
      f: 'NaN',
      d: '12345678901234567890.123456789012345678',
      z: null,
      t: '{"longValue":9007199254740993}',
    },
  ]);
});

test('every page is read, up to the cap, and a cut is reported', async () => {
  const sql = 'SELECT n FROM generate_series(1, 250) AS n';
  const whole = await run(sql);
  expect(whole.rows.map(({ n }) => n)).toEqual(Array.from({ length: 250 }, (_, at) => at + 1));
  expect(whole.truncated).toBe(false);
  const cut = await run(sql, { maxRows: 120 });
  expect([cut.rows.length, cut.totalRows, cut.truncated]).toEqual([120, 250, true]);
  const wide = await run("SELECT repeat('é', 10000) FROM generate_series(1, 200)");
  expect([wide.rows.length, wide.truncated]).toEqual([52, true]);
});

test('a script is one transaction, and parameters stay values', async () => {
  const table = await makeTable('id int, v varchar(40)');
  const parameters = { text: "it's; \\ --", nothing: null, empty: '', id: 3 };
  const result = await run(
    `BEGIN; -- first; then
     INSERT INTO ${table} VALUES (1, :text), (2, :nothing), (:id, :empty), (4, 'a;:b');
     SELECT count(*) AS n FROM ${table}; SELECT max(id)::int AS top FROM ${table}; COMMIT;`,
    { parameters },
  );
  expect(result).toMatchObject({ rows: [{ top: 4 }], rowCounts: [4, 1, 1], earlierResults: [{ rows: [{ n: 4 }] }] });
  expect(await rowsOf(table)).toEqual([
    [1, parameters.text],
    [2, null],
    [3, ''],
    [4, 'a;:b'],
  ]);

  const error = await failureOf(run([`DELETE FROM ${table}`, 'SELECT 1 / 0 AS private_words']));
  expect(error.type).toBe('StatementFailed');
  expect(error.message).toMatch(/statement 2 of 2: ERROR: division by zero\nThe batch was rolled back/);
  expect(error.message).not.toContain('private_words');
  expect(await rowsOf(table)).toHaveLength(4);
});

test.skipIf(REAL)('the loser of a conflict is sent again, unless part of it was committed', async () => {
  const table = await makeTable('id int, v int');
  const sql = [`INSERT INTO ${table} VALUES (1, 1)`, `INSERT INTO ${table} VALUES (2, 2)`];
  failOnce(/VALUES \(2/);
  await run(sql);
  expect(await rowsOf(table)).toHaveLength(2);
  failOnce(/VALUES \(2/);
  expect((await failureOf(run(sql, { autocommit: true }))).message).toContain('Statement 1 commits');
  expect(await rowsOf(table)).toHaveLength(3);
});

test.skipIf(REAL)('cancel and timeout stop the statement', async () => {
  const table = await makeTable('id int, v int', '(1, 1)');
  const running = stall(/^SELECT 'slow'/);
  const started = await drayage.start('runRedshiftSql', { sql: [`DELETE FROM ${table}`, "SELECT 'slow'"] });
  await running;
  await started.cancel();
  await failureOf(started.result());
  expect(redshift.statements.at(-1).status).toBe('ABORTED');
  expect(await rowsOf(table)).toHaveLength(1);

  expect((await failureOf(run('SELECT pg_sleep(600)', { timeout: '300ms' }))).type).toBe('Timeout');
  expect(redshift.statements.at(-1).status).toBe('ABORTED');
});

test.skipIf(REAL)('a cluster is reached as a database user or by a secret, and a wrong mix is refused', async () => {
  await run('SELECT 1', { connection: 'warehouse', cluster: 'main', dbUser: 'loader' });
  expect(redshift.statements.at(-1).request).toMatchObject({ ClusterIdentifier: 'main', DbUser: 'loader' });
  await run('SELECT 1', { secretArn: 'arn:secret', database: 'sales' });
  expect(redshift.statements.at(-1).request).toMatchObject({ SecretArn: 'arn:secret', Database: 'sales' });
  expect((await failureOf(run('SELECT 1', { dbUser: 'loader' }))).message).toContain('A workgroup takes no `dbUser`');
});

test.skipIf(REAL)('a lost answer does not run the statement twice, even if the token has lapsed', async () => {
  const table = await makeTable('id int, v int');
  const before = redshift.statements.length;
  let lost = 0;
  const remove = proxy.rule(async ({ action, forward }) => {
    if (action === 'ListStatements') redshift.forgetTokens();
    // The SDK itself tries three times.
    if (action === 'ExecuteStatement' && lost++ < 3) return forward().then(() => LOST);
  });
  await run(`INSERT INTO ${table} VALUES (1, 1)`).finally(remove);
  expect([redshift.statements.length - before, await rowsOf(table)]).toEqual([1, [[1, 1]]]);
});

describe.skipIf(REAL)('a retry that finds no earlier submission', () => {
  const { endpoint, region } = stack.aws;
  const connections = { ...config.connections, default: { endpoint, region, ...SANDBOX_CREDENTIALS } };
  const submit = createActivities({ config: { connections } })['drayage.submitRedshiftBatch'];

  test.each([
    [9, true, 'sent'],
    [30, true, 'OutcomeUnknown'],
    [1, false, 'sent'],
    [9, false, 'OutcomeUnknown'],
  ])('after %i hours, able to list: %s, is %s', async (hours, mayList, outcome) => {
    const remove = proxy.rule(({ action }) =>
      action === 'ListStatements' && !mayList ? awsError('AccessDeniedException') : undefined,
    );
    const token = unique('token');
    const retry = new MockActivityEnvironment(
      { attempt: 2, scheduledTimestampMs: Date.now() - hours * 3_600_000 },
      { logger: new DefaultLogger('ERROR') },
    );
    const ended = await retry
      .run(submit, { target: {}, batch: { statements: ['SELECT 1'] }, token, name: token })
      .then(
        () => 'sent',
        ({ type }) => type,
      )
      .finally(remove);
    expect([ended, redshift.statements.some(({ name }) => name === token)]).toEqual([outcome, outcome === 'sent']);
  });
});
