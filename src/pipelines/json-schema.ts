import { z } from 'zod';
import { catalogue } from '../operations/catalogue.js';
import { pipelineSchema } from '../operations/pipeline-definition.js';
import { isValues, mapValues, valueAt, type Values } from './json.js';

const TEMPLATE = { type: 'string', pattern: '\\{[{%]' };

function toJsonSchema(schema: z.ZodType): Values {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
  });
  return converted;
}

/** A template may stand for any value of an input. `base` is where the schema will sit, for its references to itself. */
function allowTemplates(schema: unknown, base: string): unknown {
  if (!isValues(schema)) return schema;
  const inner = (value: unknown): unknown => allowTemplates(value, base);
  const orTemplate = (value: unknown): unknown => {
    if (!isValues(value)) return value;
    return { description: value.description, anyOf: [inner(value), { $ref: '#/definitions/template' }] };
  };
  const { oneOf, ...rest } = schema;
  // A template can fit several branches.
  return mapValues<unknown, unknown>({ ...rest, ...(oneOf !== undefined && { anyOf: oneOf }) }, (value, keyword) => {
    if (keyword === '$ref') return base + String(value).slice(1);
    if (keyword === 'properties') return mapValues(value as Values, orTemplate);
    if (keyword === 'definitions') return mapValues(value as Values, inner);
    if (keyword === 'items' || keyword === 'additionalProperties') return orTemplate(value);
    return keyword === 'anyOf' || keyword === 'allOf' ? (value as unknown[]).map(inner) : value;
  });
}

/** For editors: a pipeline file, in which each task's `with` is the input of the operation that it runs. */
export function pipelineJsonSchema(): Values {
  const root = toJsonSchema(pipelineSchema);
  const tasks = valueAt(root, ['properties', 'tasks']) as Values;
  // Editors do not agree on \p{L}.
  delete tasks.propertyNames;
  delete (valueAt(root, ['properties', 'name']) as Values).pattern;
  const task = tasks.additionalProperties as Values & { properties: Record<string, Values> };
  delete task.properties.origin;
  delete (root.properties as Values).origin;
  const known = Object.entries(catalogue).map(([name, { summary }]) => ({ const: name, description: summary }));
  task.properties.run = { description: task.properties.run?.description, anyOf: [...known, { type: 'string' }] };
  task.allOf = Object.keys(catalogue).map((name) => ({
    if: { properties: { run: { const: name } }, required: ['run'] },
    // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
    then: { properties: { with: { $ref: `#/definitions/${name}` } } },
  }));
  const inputs = mapValues<{ input: z.ZodType }, unknown>(catalogue, ({ input }, name) => {
    return allowTemplates(toJsonSchema(input), `#/definitions/${name}`);
  });
  const definitions = { template: TEMPLATE, ...inputs };
  return { $schema: 'http://json-schema.org/draft-07/schema#', title: 'Drayage pipeline', ...root, definitions };
}
