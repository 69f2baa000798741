import { z } from 'zod';
import type { Operation } from './define.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A top-level field of an operation's input or result, for flags, help and the reference page. */
export interface InputField {
  name: string;
  description: string;
  required: boolean;
  defaultValue: unknown;
  /** The JSON types that it takes, and that the items of a list take. */
  types: Set<string>;
  itemTypes: Set<string>;
  choices: unknown[];
}

function branches(schema: unknown): JsonSchema[] {
  if (typeof schema !== 'object' || schema === null) return [];
  const { anyOf, oneOf } = schema as JsonSchema;
  return (anyOf ?? oneOf)?.flatMap(branches) ?? [schema as JsonSchema];
}

const typesOf = (schemas: JsonSchema[]): Set<string> => new Set(schemas.flatMap(({ type }) => type ?? 'any'));

export function fieldsOf(schema: z.ZodType, io: 'input' | 'output'): InputField[] {
  const { properties = {}, required = [] } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return Object.entries(properties).map(([name, field]) => ({
    name,
    description: (field as JsonSchema).description ?? '',
    required: required.includes(name),
    defaultValue: (field as JsonSchema).default,
    types: typesOf(branches(field)),
    itemTypes: typesOf(branches(field).flatMap(({ items }) => branches(items))),
    choices: branches(field).flatMap((branch) => branch.enum ?? []),
  }));
}

export function inputFields(operation: Operation): InputField[] {
  return fieldsOf(operation.input, 'input');
}
