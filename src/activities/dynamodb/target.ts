import type { TableDescription } from '@aws-sdk/client-dynamodb';
import type { TableDefinition } from '../../operations/dynamodb-table.js';
import { DrayageError } from '../../operations/errors.js';
import type { RateRule } from '../../operations/protocol.js';
import type { TableKeys } from '../../records/index.js';
import type { ActivityContext } from '../runtime/context.js';
import { describeTable, type TableRef } from './client.js';
import { creationParameters, keysOf } from './table-shape.js';
import { refuseOtherShape } from './tables.js';

export interface TableFacts {
  /** Absent if the table is yet to be created. */
  tableArn?: string | undefined;
  keys: TableKeys;
  localIndexes: number;
  /** What a run may spend by default. */
  writeRate: RateRule;
  readRate: RateRule;
  kmsKeyArn?: string | undefined;
  bytes: number;
}

type Capacities = Pick<TableDescription, 'ProvisionedThroughput' | 'OnDemandThroughput'> & {
  IndexName?: string | undefined;
};

/** Half of the lowest capacity, so that the table's own application keeps the other half. */
function defaultRate(holders: Capacities[], onDemand: boolean, kind: 'Read' | 'Write'): RateRule {
  const unit = `${kind.toLowerCase()} units`;
  const [lowest] = holders
    .map(({ ProvisionedThroughput, OnDemandThroughput, IndexName }) => ({
      of: IndexName ? `index ${IndexName}` : 'the table',
      capacity:
        (onDemand ? OnDemandThroughput?.[`Max${kind}RequestUnits`] : ProvisionedThroughput?.[`${kind}CapacityUnits`]) ??
        0,
    }))
    .filter(({ capacity }) => capacity > 0)
    .sort((left, right) => left.capacity - right.capacity);
  if (!lowest) return { unit, reason: 'the table is on demand with no maximum, so the run slows only when throttled' };
  const reason = `half of the ${onDemand ? 'maximum' : 'provisioned'} ${lowest.capacity} of ${lowest.of}`;
  return { perSecond: Math.max(1, Math.floor(lowest.capacity / 2)), unit, reason };
}

export function factsOf(table: TableDescription): TableFacts {
  const onDemand =
    table.BillingModeSummary?.BillingMode === 'PAY_PER_REQUEST' || !table.ProvisionedThroughput?.WriteCapacityUnits;
  return {
    tableArn: table.TableArn,
    keys: keysOf(table),
    localIndexes: table.LocalSecondaryIndexes?.length ?? 0,
    writeRate: defaultRate([table, ...(table.GlobalSecondaryIndexes ?? [])], onDemand, 'Write'),
    readRate: defaultRate([table], onDemand, 'Read'),
    kmsKeyArn: table.SSEDescription?.KMSMasterKeyArn,
    bytes: table.TableSizeBytes ?? 0,
  };
}

/** What a transfer needs to know of its table. With a `definition` the table may be missing; with `mustBeNew` it has to be. */
export async function inspectTable(
  input: TableRef & { definition?: TableDefinition | undefined; mustBeNew?: boolean },
  context: ActivityContext,
): Promise<TableFacts> {
  const { table: name, definition } = input;
  const table = await describeTable(input, context);
  if (table && input.mustBeNew) {
    const advice = 'Choose another name, or use importToExistingTable or loadIntoTable.';
    throw new DrayageError('TableExists', `Table ${name} already exists, and an import makes a new one. ${advice}`);
  }
  if (table && table.TableStatus !== 'DELETING') {
    if (definition) refuseOtherShape(table, name, definition);
    return factsOf(table);
  }
  if (definition) return factsOf(creationParameters(name, definition));
  throw new DrayageError(
    'TableNotFound',
    `There is no table ${name} in this account and region. Create it first, with \`createTable\`.`,
  );
}
