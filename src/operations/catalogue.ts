import type { z } from 'zod';
import type { Operation } from './define.js';
import { dynamodbOperations } from './dynamodb.js';
import { DrayageError } from './errors.js';
import { googleOperations } from './google.js';
import { httpOperations } from './http.js';
import { jobsOperations } from './jobs.js';
import { mappingOperations } from './mapping.js';
import { pipelinesOperations } from './pipelines.js';
import { redshiftOperations } from './redshift.js';
import { s3Operations } from './s3.js';
import { waitForStablePrefix } from './stable-prefix.js';
import { triggerOperations } from './trigger.js';
import { didYouMean, validate } from './validate.js';

export const catalogue = {
  ...dynamodbOperations,
  ...mappingOperations,
  waitForStablePrefix,
  ...s3Operations,
  ...httpOperations,
  ...redshiftOperations,
  ...googleOperations,
  ...jobsOperations,
  ...pipelinesOperations,
  ...triggerOperations,
};

type Catalogue = typeof catalogue;
export type OperationName = keyof Catalogue;
export type ActivityOperationName = {
  [Name in OperationName]: Catalogue[Name]['kind'] extends 'activity' ? Name : never;
}[OperationName];

/** What a caller gives. */
export type Input<Name extends OperationName> = z.input<Catalogue[Name]['input']>;
/** The input once it is validated and has its defaults. */
export type Checked<Name extends OperationName> = z.output<Catalogue[Name]['input']>;
export type Result<Name extends OperationName> = z.output<Catalogue[Name]['result']> & {
  /** Present when the work succeeded but something needs a look, such as a cleanup that is still being tried. */
  warnings?: string[];
};

export function isOperationName(name: string): name is OperationName {
  return Object.hasOwn(catalogue, name);
}

export function findOperation(name: string): Operation {
  if (isOperationName(name)) return catalogue[name];
  const hint = didYouMean(name, Object.keys(catalogue));
  throw new DrayageError('InvalidInput', `There is no operation "${name}".${hint} \`dray run --help\` lists them.`);
}

export function checkInput<Name extends OperationName>(name: Name, input: unknown): Checked<Name> {
  return validate(findOperation(name).input, input, `The input of ${name}`) as Checked<Name>;
}
