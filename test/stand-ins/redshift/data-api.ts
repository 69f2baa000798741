import { randomUUID } from 'node:crypto';
import { types } from '@electric-sql/pglite';
import { LosslessNumber } from 'lossless-json';
import { piecesOf } from './dialect.js';
import type { Engine, Part, Statement } from './engine.js';

const PAGE_ROWS = 100;

type Request = Record<string, string | undefined> & {
  Sqls?: string[];
  Parameters?: { name: string; value: string }[];
};

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

function demand(condition: unknown, message: string): void {
  if (!condition) throw new ApiError('ValidationException', message);
}

function checkRequest(request: Request, sqls: string[]): void {
  const { Database, WorkgroupName, ClusterIdentifier, DbUser, SecretArn, ClientToken = '', Parameters } = request;
  demand(Database && !WorkgroupName !== !ClusterIdentifier, 'Give a database, and a workgroup or a cluster');
  demand(!DbUser || (ClusterIdentifier && !SecretArn), 'DbUser goes with a cluster and no secret');
  demand(ClientToken.length >= 1 && ClientToken.length <= 64, 'ClientToken must have 1 to 64 characters');
  demand(sqls.length >= 1 && sqls.length <= 40, 'A batch has 1 to 40 statements');
  demand(!sqls.some((sql) => Buffer.byteLength(sql) > 102_400), 'A statement has at most 100 KB');
  demand(Parameters?.length !== 0, 'Parameters must have at least one member');
  const pieces = sqls.flatMap(piecesOf);
  for (const { name, value } of Parameters ?? []) {
    demand(value, 'A parameter cannot be null or empty');
    demand(pieces.includes(`:${name}`), `Parameter ${name} is not used`);
  }
}

function fieldOf(value: unknown, type: number | undefined): object {
  if (value === null) return { isNull: true };
  if (typeof value === 'boolean') return { booleanValue: value };
  if (value instanceof Uint8Array) return { blobValue: Buffer.from(value).toString('base64') };
  const text = typeof value === 'string' ? value : `${value as number}`;
  if (type === types.FLOAT4 || type === types.FLOAT8) return { doubleValue: Number.isFinite(value) ? value : text };
  return typeof value === 'number' || type === types.INT8
    ? { longValue: new LosslessNumber(text) }
    : { stringValue: text };
}

function describePart({ status, error, result, sql }: Part): object {
  const HasResultSet = Boolean(result?.fields.length);
  const ResultRows = HasResultSet ? result?.rows.length : (result?.affectedRows ?? -1);
  return { Status: status, Error: error, QueryString: sql, HasResultSet, ResultRows };
}

/** Each public method is the Data API action of its name. */
export class DataApi {
  constructor(
    private readonly engine: Engine,
    private readonly statements: Statement[],
    private readonly tokens: Map<string, string>,
  ) {}

  ExecuteStatement(request: Request): object {
    return this.submit(request, [request.Sql ?? '']);
  }

  BatchExecuteStatement(request: Request): object {
    return this.submit(request, request.Sqls ?? []);
  }

  DescribeStatement({ Id }: Request): object {
    const { id, parts, status, request, pid, createdAt } = this.find(Id);
    const SubStatements = parts.map((part, index) => ({ Id: `${id}:${index + 1}`, ...describePart(part) }));
    const failed = parts.findIndex(({ error }) => error);
    const Error = failed < 0 ? undefined : `Query #${failed + 1} failed with ${parts[failed]?.error}`;
    const shape = request.Sqls ? { SubStatements, Error } : SubStatements[0];
    return { ...shape, Id, Status: status, RedshiftPid: pid, CreatedAt: createdAt.getTime() / 1000 };
  }

  GetStatementResult({ Id = '', NextToken = '0' }: Request): object {
    const [id, number] = Id.split(':');
    const { parts, request, status } = this.find(id);
    demand(!request.Sqls || number, 'Ask for the result of a sub-statement');
    const result = parts[Number(number ?? 1) - 1]?.result;
    if (status !== 'FINISHED' || !result?.fields.length) {
      throw new ApiError('ResourceNotFoundException', 'Query does not have result');
    }
    const { rows, fields } = result;
    const [start, end] = [Number(NextToken), Number(NextToken) + PAGE_ROWS];
    return {
      ColumnMetadata: start === 0 ? fields.map(({ name }) => ({ name, label: name })) : undefined,
      Records: rows.slice(start, end).map((row) => row.map((value, at) => fieldOf(value, fields[at]?.dataTypeID))),
      TotalNumRows: rows.length,
      NextToken: end < rows.length ? String(end) : undefined,
    };
  }

  CancelStatement({ Id }: Request): object {
    const statement = this.find(Id);
    demand(!statement.endedAt, `Could not cancel a query that is already in ${statement.status} state`);
    statement.cancel.abort();
    return { Status: true };
  }

  ListStatements({ StatementName = '', Status = 'FINISHED' }: Request): object {
    const Statements = this.statements
      .filter(({ name, status }) => name.startsWith(StatementName) && ['ALL', status].includes(Status))
      .map(({ id, name, status }) => ({ Id: id, StatementName: name, Status: status }));
    return { Statements };
  }

  private find(id: string | undefined): Statement {
    const statement = this.statements.find((other) => other.id === id);
    if (!statement) throw new ApiError('ResourceNotFoundException', 'Query does not exist');
    return statement;
  }

  private submit(request: Request, sqls: string[]): object {
    checkRequest(request, sqls);
    const { ClientToken = '', StatementName: name = '', Parameters = [] } = request;
    if (this.tokens.has(ClientToken)) return { Id: this.tokens.get(ClientToken) };
    const statement: Statement = {
      id: randomUUID(),
      name,
      request,
      parts: sqls.map((sql) => ({ sql, status: 'SUBMITTED' })),
      parameters: new Map(Parameters.map((parameter) => [`:${parameter.name}`, parameter.value])),
      status: 'SUBMITTED',
      pid: 1_073_741_824 + this.statements.length,
      createdAt: new Date(),
      cancel: new AbortController(),
    };
    this.tokens.set(ClientToken, statement.id);
    this.statements.push(statement);
    this.engine.submit(statement);
    return { Id: statement.id };
  }
}
