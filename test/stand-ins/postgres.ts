import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { PGlite, types } from '@electric-sql/pglite';

const AS_TEXT = [types.INT8, types.NUMERIC, types.DATE, types.TIMESTAMP, types.TIMESTAMPTZ, types.JSON, types.JSONB];

/** Creating a database takes seconds, and loading one does not, so an empty one is kept beside the package. */
async function emptyDatabase(): Promise<Blob> {
  const path = 'node_modules/@electric-sql/pglite/empty.tar';
  if (!existsSync(path)) {
    const [database, draft] = [await PGlite.create(), `${path}.${randomUUID()}`];
    await writeFile(draft, Buffer.from(await (await database.dumpDataDir('none')).arrayBuffer()));
    await Promise.all([rename(draft, path), database.close()]);
  }
  return new Blob([await readFile(path)]);
}

/** An in-memory PostgreSQL whose long numbers, times and JSON come back as text. */
export async function startPostgres(): Promise<PGlite> {
  const database = await PGlite.create({
    loadDataDir: await emptyDatabase(),
    parsers: Object.fromEntries(AS_TEXT.map((type) => [type, String])),
  });
  await database.exec("SET TimeZone = 'UTC'");
  return database;
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Inserts rows of text cells, each cast to its column's type. */
export async function insertRows(
  database: Pick<PGlite, 'query'>,
  table: string,
  columns: { name: string; type: string }[],
  rows: (string | null)[][],
): Promise<void> {
  const cells = columns.map(({ type }, index) => `(cells ->> ${index})::${type}`);
  await database.query(
    `INSERT INTO ${table} (${columns.map(({ name }) => quoted(name)).join(', ')})
     SELECT ${cells.join(', ')} FROM jsonb_array_elements($1::text::jsonb) AS cells`,
    [JSON.stringify(rows)],
  );
}
