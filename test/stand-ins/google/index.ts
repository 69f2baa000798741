import { startPostgres } from '../postgres.js';
import { BigQuery } from './bigquery.js';
import { Buckets, serveStorage } from './storage.js';

export interface GoogleStandIn {
  /** An entry for a config's `connections`. */
  connection: { type: 'google'; project: string; storageEmulator: string; bigQueryEmulator: string };
  buckets: Buckets;
  bigQuery: BigQuery;
  /** Runs PostgreSQL's SQL directly. A dataset is a schema, and nested fields are jsonb. */
  query<Row = Record<string, unknown>>(sql: string): Promise<Row[]>;
  stop: () => Promise<void>;
}

/** Cloud Storage, and a BigQuery that loads from it. */
export async function startGoogle(): Promise<GoogleStandIn> {
  const database = await startPostgres();
  const buckets = new Buckets();
  const bigQuery = new BigQuery(database, buckets);
  const [storage, jobs] = await Promise.all([serveStorage(buckets), bigQuery.serve()]);
  return {
    connection: { type: 'google', project: 'stand-in', storageEmulator: storage.url, bigQueryEmulator: jobs.url },
    buckets,
    bigQuery,
    query: async <Row>(sql: string) => (await database.query<Row>(sql)).rows,
    async stop() {
      await Promise.all([storage.stop(), jobs.stop()]);
      await database.close();
    },
  };
}
