import { expect } from 'vitest';
import { listKeys } from '../../support/aws.js';

const CSV = 'id,v\n1,a\n2,b\n';
const sqlName = (name) => name.replaceAll('-', '_');

/** Two rows arrive once, or after a stop perhaps not at all. */
function appendsTwoRows(countRows, input) {
  return {
    input,
    completed: async () => expect(await countRows()).toBe(2),
    stopped: async () => expect([0, 2]).toContain(await countRows()),
  };
}

async function redshiftTable({ name, redshift }) {
  const table = sqlName(name);
  await redshift.query(`CREATE TABLE ${table} (id int, v varchar(8))`);
  const countRows = async () => (await redshift.query(`SELECT * FROM ${table}`)).length;
  return { table, countRows, connection: `redshift-${name}` };
}

export const warehouseScenarios = {
  async runRedshiftSql(world) {
    const { table, countRows, connection } = await redshiftTable(world);
    return appendsTwoRows(countRows, {
      sql: `INSERT INTO ${table} VALUES (1, 'a'), (2, :v)`,
      parameters: { v: 'b' },
      connection,
    });
  },

  async loadRedshift(world) {
    const { table, countRows, connection } = await redshiftTable(world);
    return appendsTwoRows(countRows, { source: `${await world.bucket({ 'a.csv': CSV })}a.csv`, table, connection });
  },

  async unloadRedshift(world) {
    const { table, connection } = await redshiftTable(world);
    await world.redshift.query(`INSERT INTO ${table} VALUES (1, 'a'), (2, 'b')`);
    return {
      input: { table, destination: `${await world.bucket()}out/`, connection },
      async completed({ rowsWritten, objectCount }) {
        const files = (await listKeys(world.name, 'out/')).filter((key) => !key.includes('manifest'));
        expect([rowsWritten, files.length]).toEqual([2, objectCount]);
      },
    };
  },

  createBigQueryDataset: ({ name, google }) => ({
    input: { dataset: sqlName(name), connection: 'google' },
    completed: async () =>
      expect(await google.query(`SELECT 1 FROM pg_namespace WHERE nspname = '${sqlName(name)}'`)).toHaveLength(1),
  }),

  loadBigQuery({ name, google, googleDataset }) {
    const table = `${googleDataset}.${sqlName(name)}`;
    google.buckets.create(name, { 'a.csv': CSV });
    const countRows = async () => {
      expect(google.buckets.keys(name)).toEqual(['a.csv']);
      return (await google.query(`SELECT * FROM ${table}`).catch(() => [])).length;
    };
    return appendsTwoRows(countRows, {
      source: `gs://${name}/a.csv`,
      table,
      writeDisposition: 'WRITE_APPEND',
      connection: 'google',
    });
  },
};
