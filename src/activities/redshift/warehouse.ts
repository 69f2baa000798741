import type { RedshiftConnection } from '../../connections/redshift-schema.js';
import { DrayageError } from '../../operations/errors.js';
import type { RedshiftTarget } from '../../operations/redshift-fields.js';
import type { ActivityContext } from '../runtime/context.js';

type Warehouse = Omit<RedshiftConnection, 'type'>;

function refuse(message: string): never {
  throw new DrayageError('InvalidInput', message);
}

function connectionOf({ connection, workgroup, cluster }: RedshiftTarget, context: ActivityContext): Warehouse {
  const { connections } = context.config;
  if (connection !== undefined) {
    const isAws = connections[connection]?.type === 'aws';
    return isAws ? { aws: connection } : context.connections.find('redshift', connection);
  }
  if (workgroup || cluster) return {};
  const all = Object.entries(connections).filter(([, { type }]) => type === 'redshift');
  const names = all.map(([name]) => name);
  if (names.length > 1 && !names.includes('default')) refuse(`Name a \`connection\`: one of ${names.join(', ')}.`);
  return context.connections.find('redshift', names.length === 1 ? names[0] : undefined) ?? {};
}

/** The connection's settings under those of the input. */
export function warehouseOf(target: RedshiftTarget, context: ActivityContext): Warehouse {
  const named = connectionOf(target, context);
  const { workgroup, cluster } = target.workgroup || target.cluster ? target : named;
  const { dbUser, secretArn } = target.dbUser || target.secretArn ? target : named;
  const database = target.database ?? named.database;
  if (!workgroup === !cluster || !database) {
    refuse('Give `database` and one of `workgroup` and `cluster`, in the input or in a `redshift` connection.');
  }
  if (dbUser && secretArn) refuse('Give `dbUser` or `secretArn`, not both.');
  if (dbUser && workgroup) refuse("A workgroup takes no `dbUser`. Use `secretArn`, or the worker's IAM identity.");
  return { ...named, workgroup, cluster, database, dbUser, secretArn };
}

/** How files get to and from the warehouse: its role for S3, and the connection that the worker uses. */
export function findRedshiftStorage(
  target: RedshiftTarget,
  context: ActivityContext,
): { iamRole: string; connection?: string | undefined } {
  const { iamRole = 'default', aws } = warehouseOf(target, context);
  return { iamRole, connection: aws };
}
