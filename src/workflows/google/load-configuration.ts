import type { JobConfiguration } from '../../activities/google/jobs.js';
import type { BigQueryField } from '../../operations/bigquery-schema.js';
import { toMs } from '../../operations/duration.js';
import type { Load } from './check-load.js';

type LoadConfiguration = NonNullable<JobConfiguration['load']>;

/** By the digits of a partition's name. */
const PARTITION_TYPES: Record<number, string> = { 4: 'YEAR', 6: 'MONTH', 8: 'DAY', 10: 'HOUR' };

function layoutOf({ input, partition, existing }: Load): LoadConfiguration {
  const { timePartitioning: byTime, rangePartitioning: byRange, clusterBy } = input;
  const clustering = clusterBy && { fields: clusterBy };
  if (byRange) {
    const range = { start: `${byRange.start}`, end: `${byRange.end}`, interval: `${byRange.interval}` };
    return { clustering, rangePartitioning: { field: byRange.field, range } };
  }
  const type = byTime?.type ?? (partition && !existing ? PARTITION_TYPES[partition.length] : undefined);
  const expirationMs = byTime?.expireAfter && `${toMs(byTime.expireAfter)}`;
  return { clustering, timePartitioning: type ? { type, field: byTime?.field, expirationMs } : undefined };
}

/** All of a load job but its files. */
export function configurationOf(load: Load, fields: BigQueryField[]): JobConfiguration {
  const { input, project, dataset, table, partition, direct } = load;
  const { kmsKeyName, writeDisposition } = input;
  // Truncating a whole table replaces its schema anyway, and BigQuery refuses the option then.
  const mayAddFields = input.addColumns && (writeDisposition !== 'WRITE_TRUNCATE' || partition);
  return {
    labels: input.labels,
    load: {
      ...(direct ? input.loadOptions : { sourceFormat: 'NEWLINE_DELIMITED_JSON' }),
      destinationTable: {
        projectId: project,
        datasetId: dataset,
        tableId: partition ? `${table}$${partition}` : table,
      },
      ...(fields.length > 0 ? { schema: { fields } as LoadConfiguration['schema'] } : { autodetect: input.autodetect }),
      writeDisposition,
      createDisposition: input.createDisposition,
      ignoreUnknownValues: input.ignoreUnknownValues,
      schemaUpdateOptions: mayAddFields ? ['ALLOW_FIELD_ADDITION'] : undefined,
      destinationEncryptionConfiguration: kmsKeyName ? { kmsKeyName } : undefined,
      ...layoutOf(load),
    },
  };
}
