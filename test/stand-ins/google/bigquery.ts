import type { PGlite } from '@electric-sql/pglite';
import { quoted } from '../postgres.js';
import { type Call, json, type Served } from '../server.js';
import { GoogleError, serveRoutes } from './api.js';
import { type Dataset, load, type Problem } from './bigquery-load.js';
import type { LoadConfig } from './bigquery-rows.js';
import type { Buckets } from './storage.js';

export interface Job {
  jobReference: { projectId: string; jobId: string; location?: string };
  configuration: { load?: LoadConfig; query?: { query: string } };
  status: { state: string; errorResult?: Problem; errors?: Problem[] };
  statistics?: object;
}

/** Sees each job before it runs. It may wait, and fails the job by throwing a `GoogleError`. */
export type Interceptor = (job: Job, cancelled: AbortSignal) => unknown;

function toPostgres(sql: string): string {
  return sql
    .replace(/`([^`]*)`/g, (_, path: string) => path.split('.').slice(-2).map(quoted).join('.'))
    .replace(/\bAS STRING\b/g, 'AS text')
    .replace('TO_JSON_STRING(', 'to_json(');
}

/** BigQuery's REST API over PostgreSQL, in which a dataset is a schema. */
export class BigQuery {
  readonly datasets = new Map<string, Dataset>();
  readonly jobs: Job[] = [];
  readonly interceptors = new Set<Interceptor>();
  private readonly ends = new Map<Job, Promise<void>>();
  private readonly runs = new Map<Job, { cancel: AbortController; rows?: unknown[][] }>();

  constructor(
    private readonly database: PGlite,
    private readonly buckets: Buckets,
  ) {}

  serve(): Promise<Served> {
    const path = (method: string, rest: string): RegExp =>
      new RegExp(`^${method} /bigquery/v2/projects/[^/]+/${rest}$`);
    return serveRoutes([
      [path('POST', 'datasets'), async ({ body }) => json(await this.createDataset(JSON.parse(String(body))))],
      [path('GET', 'datasets/([^/]+)'), (_, id) => json(this.dataset(id).resource)],
      [path('GET', 'datasets/([^/]+)/tables/([^/]+)'), async (_, id, table) => json(await this.table(id, table))],
      [path('POST', 'jobs'), ({ body }) => json(this.insertJob(JSON.parse(String(body))))],
      [path('GET', 'jobs/([^/]+)'), (call, id) => json(this.job(call, id))],
      [
        path('POST', 'jobs/([^/]+)/cancel'),
        (call, id) => {
          this.runs.get(this.job(call, id))?.cancel.abort();
          return json({ job: this.job(call, id) });
        },
      ],
      [
        path('GET', 'queries/([^/]+)'),
        async (call, id) => {
          await this.ends.get(this.job(call, id));
          const rows = this.runs.get(this.job(call, id))?.rows ?? [];
          const fields = rows[0]?.map((_, at) => ({ name: `f${at}_`, type: 'STRING' }));
          return json({
            jobComplete: true,
            schema: { fields },
            rows: rows.map((row) => ({ f: row.map((v) => ({ v })) })),
          });
        },
      ],
    ]);
  }

  private async createDataset(given: { datasetReference: { datasetId: string }; location?: string }): Promise<object> {
    const id = given.datasetReference.datasetId;
    if (!/^\w{1,1024}$/.test(id)) throw new GoogleError(400, 'invalid', `Invalid dataset ID "${id}".`);
    if (this.datasets.has(id)) throw new GoogleError(409, 'duplicate', `Already Exists: Dataset ${id}`);
    const resource = { ...given, location: given.location ?? 'US' };
    this.datasets.set(id, { resource, tables: new Map() });
    await this.database.exec(`CREATE SCHEMA ${quoted(id)}`);
    return resource;
  }

  private dataset(id: string, location?: string): Dataset {
    const dataset = this.datasets.get(id);
    if (dataset && (!location || location === dataset.resource.location)) return dataset;
    throw new GoogleError(404, 'notFound', `Not found: Dataset ${id}`);
  }

  private async table(datasetId: string, id: string): Promise<object> {
    const table = this.dataset(datasetId).tables.get(id);
    if (!table) throw new GoogleError(404, 'notFound', `Not found: Table ${datasetId}.${id}`);
    const counting = `SELECT count(*) AS "numRows" FROM ${quoted(datasetId)}.${quoted(id)}`;
    return { ...table, type: 'TABLE', ...(await this.database.query<object>(counting)).rows[0] };
  }

  private job({ url }: Call, id: string): Job {
    const job = this.jobs.find(({ jobReference }) => jobReference.jobId === id);
    const location = job?.jobReference.location ?? '';
    if (job && (/^(US|EU)$/.test(location) || location === url.searchParams.get('location'))) return job;
    throw new GoogleError(404, 'notFound', `Not found: Job ${id}`);
  }

  private insertJob(given: Omit<Job, 'status'>): Job {
    const { jobId, location = 'US' } = given.jobReference;
    if (!/^[\w-]{1,1024}$/.test(jobId)) throw new GoogleError(400, 'invalid', `Invalid job ID "${jobId}".`);
    if (this.jobs.some(({ jobReference }) => jobReference.jobId === jobId)) {
      throw new GoogleError(409, 'duplicate', `Already Exists: Job ${jobId}`);
    }
    const job = { ...given, jobReference: { ...given.jobReference, location }, status: { state: 'RUNNING' } };
    this.jobs.push(job);
    this.ends.set(job, this.run(job));
    return job;
  }

  private async run(job: Job): Promise<void> {
    const run: { cancel: AbortController; rows?: unknown[][] } = { cancel: new AbortController() };
    this.runs.set(job, run);
    const { load: config, query } = job.configuration;
    const errors: Problem[] = [];
    try {
      for (const intercept of this.interceptors) await intercept(job, run.cancel.signal);
      if (run.cancel.signal.aborted) throw new GoogleError(499, 'stopped', 'Job execution was cancelled');
      if (query) run.rows = (await this.database.query<[]>(toPostgres(query.query), [], { rowMode: 'array' })).rows;
      if (config) {
        const dataset = this.dataset(config.destinationTable.datasetId, job.jobReference.location);
        job.statistics = { load: await load(config, dataset, this.database, this.buckets, errors) };
      }
      job.status = { state: 'DONE', ...(errors.length > 0 && { errors }) };
    } catch (error) {
      const errorResult = { reason: (error as GoogleError).reason ?? 'invalid', message: (error as Error).message };
      job.status = { state: 'DONE', errorResult, errors: [errorResult, ...errors.slice(0, 5)] };
    }
  }
}
