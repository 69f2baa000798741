import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { stringify } from 'lossless-json';
import { startPostgres } from '../postgres.js';
import { json, listen, type Served } from '../server.js';
import { Buckets } from './bucket.js';
import { ApiError, DataApi } from './data-api.js';
import { SETUP } from './dialect.js';
import { Engine, type Interceptor, type Statement } from './engine.js';

export interface RedshiftStandIn extends Served {
  /** An entry for a config's `connections`. */
  connection: { type: 'redshift'; workgroup: string; database: string; endpoint: string };
  /** Everything submitted so far. */
  statements: Statement[];
  /** Runs SQL directly, and gives the rows of its last statement. */
  query<Row = Record<string, unknown>>(sql: string): Promise<Row[]>;
  /** Adds an interceptor, and returns the function that removes it. */
  intercept(interceptor: Interceptor): () => void;
  /** What the service does after 8 hours. */
  forgetTokens(): void;
}

/** The Redshift Data API over PostgreSQL. COPY and UNLOAD use the S3 that `s3` points at. */
export async function startRedshift(s3: S3ClientConfig): Promise<RedshiftStandIn> {
  const database = await startPostgres();
  await database.exec(SETUP);
  const engine = new Engine(database, new Buckets(s3));
  const statements: Statement[] = [];
  const tokens = new Map<string, string>();
  const api = new DataApi(engine, statements, tokens);
  const { url, stop } = await listen(({ headers, body }) => {
    const action = String(headers['x-amz-target']).replace('RedshiftData.', '') as keyof DataApi;
    try {
      return { ...json({}), body: stringify(api[action](JSON.parse(String(body)))) ?? '' };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return json({ __type: error.code, Message: error.message }, 400);
    }
  });
  return {
    url,
    connection: { type: 'redshift', workgroup: 'stand-in', database: 'dev', endpoint: url },
    statements,
    query: async <Row>(sql: string) => (await engine.query(sql)).rows as Row[],
    intercept(interceptor) {
      engine.interceptors.add(interceptor);
      return () => void engine.interceptors.delete(interceptor);
    },
    forgetTokens: () => tokens.clear(),
    async stop() {
      await stop();
      for (const { cancel } of statements) cancel.abort();
      await engine.inTurn(() => database.close());
    },
  };
}
