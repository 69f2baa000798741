import { expect } from 'vitest';
import { csvOf } from '../../dynamodb/support.js';
import { dynamodb, listKeys, makeTable, readText, scanItems, tablesLike } from '../../support/aws.js';

const ROWS = 120;
const ITEMS = Array.from({ length: ROWS }, (_, at) => ({ id: { S: `${at + 1}` }, name: { S: `name ${at + 1}` } }));

/** One CSV that is read in place, one that is staged as a copy, and one that is converted. */
async function sourceIn({ bucket, random }) {
  const layouts = [
    { 'a.csv': csvOf(ROWS) },
    { 'a.csv': csvOf(ROWS), 'a.csv.bak': 'x' },
    { 'a.csv': `\uFEFF${csvOf(ROWS)}` },
  ];
  return `${await bucket(random.pick(layouts))}a.csv`;
}

const intoExistingTable = (more) => async (world) => {
  const table = await makeTable({ id: 'S' }, { TableName: world.name });
  return {
    input: { source: await sourceIn(world), table, connection: world.name, ...more },
    async completed({ itemsWritten }) {
      expect([itemsWritten, await scanItems(table)]).toEqual([ROWS, ITEMS]);
    },
    async stopped(error) {
      const stored = await scanItems(table);
      expect(ITEMS).toEqual(expect.arrayContaining(stored));
      const { progress } = error.details ?? {};
      if (/^(Writing|Copying)/.test(progress?.phase)) expect(stored.length).toBeGreaterThanOrEqual(progress.done);
    },
  };
};

export const dynamodbScenarios = {
  async importToNewTable(world) {
    const table = world.name;
    return {
      input: { source: await sourceIn(world), table, partitionKey: 'id', deleteOnError: true, connection: world.name },
      async completed({ itemsWritten }) {
        expect([itemsWritten, await scanItems(table)]).toEqual([ROWS, ITEMS]);
      },
      async stopped() {
        // A stop can come after the import has succeeded and the table has been released.
        if ((await tablesLike(table)).length > 0) expect(await scanItems(table)).toEqual(ITEMS);
      },
    };
  },

  importToExistingTable: intoExistingTable({ maxWriteUnitsPerSecond: 50 }),
  loadIntoTable: intoExistingTable({ maxWriteUnitsPerSecond: 50 }),
  bulkPutIntoTable: intoExistingTable(),

  async exportTable({ name, bucket }) {
    const table = await makeTable({ id: 'S' }, { TableName: name });
    const items = ITEMS.slice(0, 25);
    await dynamodb.batchWriteItem({ RequestItems: { [table]: items.map((Item) => ({ PutRequest: { Item } })) } });
    const destination = await bucket();
    const exported = async () => {
      const texts = await Promise.all((await listKeys(name, 'export-')).map((key) => readText(name, key)));
      const lines = texts.join('').split('\n').filter(Boolean);
      return lines.map((line) => JSON.parse(line).Item).sort((left, right) => left.id.S - right.id.S);
    };
    return {
      input: { table, destination, connection: name },
      completed: async ({ itemsWritten }) => expect([itemsWritten, await exported()]).toEqual([25, items]),
      stopped: async () => expect([[], items]).toContainEqual(await exported()),
    };
  },

  createTable: ({ name }) => ({
    input: { table: name, partitionKey: 'id', connection: name },
    completed: async () => expect(await tablesLike(name)).toEqual([name]),
  }),

  deleteTable: async ({ name }) => ({
    input: { table: await makeTable({ id: 'S' }, { TableName: name }), connection: name },
    completed: async () => expect(await tablesLike(name)).toEqual([]),
  }),
};
