import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { RedshiftData } from '@aws-sdk/client-redshift-data';
import { S3 } from '@aws-sdk/client-s3';
import { startRedshift } from '../stand-ins/redshift/index.js';
import { gate, startProxy } from '../support/proxy.js';
import { atEnd, deploy, stack, unique } from '../support/stack.js';

/** A connection to a real warehouse, as JSON. Tests that inject faults are then skipped. */
export const REAL = process.env.DRAYAGE_TEST_REDSHIFT;

function realAccount() {
  const ownSettings = Object.entries(process.env).filter(([name]) => name.startsWith('AWS_'));
  const stackSettings = Object.keys(stack.env).filter((name) => name.startsWith('AWS_'));
  const env = Object.fromEntries([...stackSettings.map((name) => [name, undefined]), ...ownSettings]);
  return { connection: { type: 'redshift', ...JSON.parse(REAL) }, env, aws: { forcePathStyle: true } };
}

async function standIn() {
  const redshift = await startRedshift(stack.aws);
  atEnd(redshift.stop);
  const proxy = await startProxy(redshift.url);
  return { redshift, proxy, connection: { ...redshift.connection, endpoint: proxy.url }, aws: stack.aws };
}

/** Runs SQL with the SDK alone, and gives rows as lists. */
function queryWith(client, { workgroup, cluster, database, dbUser, secretArn }) {
  const target = { WorkgroupName: workgroup, ClusterIdentifier: cluster, DbUser: dbUser, SecretArn: secretArn };
  return async (Sql) => {
    const { Id } = await client.executeStatement({ ...target, Database: database, Sql });
    let state;
    while (!/FINISHED|FAILED|ABORTED/.test((state = await client.describeStatement({ Id })).Status))
      await setTimeout(20);
    if (state.Status !== 'FINISHED') throw new Error(state.Error);
    const { Records = [] } = state.HasResultSet ? await client.getStatementResult({ Id }) : {};
    return Records.map((row) => row.map((cell) => (cell.isNull ? null : Object.values(cell)[0])));
  };
}

function bucketsWith(s3) {
  const keysOf = async (url) =>
    ((await s3.listObjectsV2({ Bucket: url.split('/')[2] })).Contents ?? []).map(({ Key }) => Key);
  const read = async (url) => {
    const [, , Bucket, ...key] = url.split('/');
    return Buffer.from(await (await s3.getObject({ Bucket, Key: key.join('/') })).Body.transformToByteArray());
  };
  /** A new bucket that holds `objects`, as a URL. */
  const bucket = async (objects = {}) => {
    const Bucket = unique('drayage-test');
    await s3.createBucket({ Bucket });
    for (const [Key, Body] of Object.entries(objects)) await s3.putObject({ Bucket, Key, Body });
    if (REAL) {
      atEnd(async () => {
        for (const Key of await keysOf(`s3://${Bucket}`)) await s3.deleteObject({ Bucket, Key });
        await s3.deleteBucket({ Bucket });
      });
    }
    return `s3://${Bucket}/`;
  };
  return { bucket, keysOf, read };
}

/** A warehouse, and a worker whose one Redshift connection leads there. The stand-in is behind a fault proxy. */
export async function deployRedshift() {
  const { redshift, proxy, connection, env, aws } = REAL ? realAccount() : await standIn();
  const config = { connections: { warehouse: connection } };
  const query = queryWith(new RedshiftData({ ...aws, endpoint: redshift?.url ?? connection.endpoint }), connection);
  const tableName = () => {
    const table = unique('drayage_test').replace('-', '_');
    if (REAL) atEnd(() => query(`DROP TABLE IF EXISTS ${table}`));
    return table;
  };
  const interceptOnce = (pattern, act) => {
    const remove = redshift.intercept((sql, cancelled) => {
      if (!pattern.test(sql)) return undefined;
      remove();
      return act(cancelled);
    });
  };
  return {
    ...(await deploy({ config, env })),
    ...bucketsWith(new S3(aws)),
    redshift,
    proxy,
    config,
    query,
    tableName,

    /** A new table with these columns, and these rows as a VALUES list. */
    makeTable: async (columns, values) => {
      const table = tableName();
      await query(`CREATE TABLE ${table} (${columns})`);
      if (values) await query(`INSERT INTO ${table} VALUES ${values}`);
      return table;
    },

    rowsOf: (table) => query(`SELECT * FROM ${table} ORDER BY 1, 2`),

    typesOf: async (table) => {
      const columns = `pg_attribute WHERE attrelid = '${table}'::regclass AND attnum > 0 ORDER BY attnum`;
      return Object.fromEntries(await query(`SELECT attname, format_type(atttypid, atttypmod) FROM ${columns}`));
    },

    /** Keeps the next statement that matches running until it is cancelled, and resolves once it has begun. */
    stall: (pattern) => {
      const begun = gate();
      interceptOnce(pattern, (cancelled) => Promise.race([begun.pass(), once(cancelled, 'abort')]));
      return begun.reached;
    },

    /** Fails the next statement that matches, by default as the loser of a conflict. */
    failOnce: (pattern, message = '1023 DETAIL: Serializable isolation violation on table - 100') =>
      interceptOnce(pattern, () => Promise.reject(new Error(message))),
  };
}
