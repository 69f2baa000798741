import { z } from 'zod';
import { positiveDuration } from '../operations/fields.js';
import { alertsSchema, attemptFields, values } from '../operations/pipeline-definition.js';

const name = z.string().min(1);

const alertChannels = z
  .record(
    z.string().refine((channel) => channel !== 'log', '`log` is built in'),
    z.union(
      [
        z.strictObject({ sns: z.string().startsWith('arn:'), connection: name.optional() }),
        z.strictObject({ webhook: name }),
      ],
      'expected { sns: TOPIC_ARN } or { webhook: HTTP_CONNECTION }',
    ),
  )
  .default({});

const environmentSchema = z.strictObject({
  variables: values.default({}),
  /** From the name that a task uses, or from a type of connection for tasks that name none, to a connection. */
  connections: z.record(z.string(), name).default({}),
  alertChannels,
});

export const pipelineTablesSchema = z.strictObject({
  scheduler: name.default('mwaa_scheduler'),
  job: name.default('mwaa_job'),
  task: name.default('mwaa_task'),
  connection: name.optional(),
  checkEvery: positiveDuration.default('15s'),
  // As the Airflow version of these tables has it.
  retries: attemptFields.retries.default(2),
  retryDelay: attemptFields.retryDelay.default('30s'),
  timeout: attemptFields.timeout,
});

export const pipelineConfigFields = {
  environments: z.record(z.string().regex(/^[\w-]+$/), environmentSchema).default({}),
  /** For runs that name none. */
  environment: name.optional(),
  /** Template `vars` of every environment. */
  variables: values.default({}),
  alertChannels,
  /** For pipelines that have no `alerts` of their own. */
  alerts: alertsSchema.default([{ on: ['failed', 'skipped'], to: ['log'] }]),
  /** With this, workers keep the schedules of the tables in step. */
  pipelineTables: pipelineTablesSchema.optional(),
  /** The Temporal UI, for the links in alerts. */
  uiUrl: z.url().optional(),
};

export type Environment = z.output<typeof environmentSchema>;
export type AlertChannel = Environment['alertChannels'][string];
export type PipelineTables = z.output<typeof pipelineTablesSchema>;
