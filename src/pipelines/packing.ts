import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Pipeline } from '../operations/pipeline-definition.js';
import type { Values } from './json.js';
import { invalidPipeline } from './problems.js';

export const MAX_VALUE_BYTES = 64 * 2 ** 20;
const LARGEST_PLAIN = 64_000;
// A run's first history event holds it, and so does the record of its validation.
const LARGEST_PACKED = 1_500_000;

export function digestOf(value: unknown): string {
  return createHash('sha256')
    .update(JSON.stringify(value) ?? '')
    .digest('hex')
    .slice(0, 16);
}

export function compress(json: string): string {
  return gzipSync(json).toString('base64');
}

export function decompress(packed: string): unknown {
  return JSON.parse(gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength: MAX_VALUE_BYTES }).toString());
}

/** A definition as a run's input: readable if it is small, and else compressed. */
export function packDefinition(pipeline: Pipeline): Values {
  const json = JSON.stringify(pipeline);
  if (json.length <= LARGEST_PLAIN) return pipeline;
  const packed = compress(json);
  if (packed.length <= LARGEST_PACKED && Buffer.byteLength(json) <= MAX_VALUE_BYTES)
    return { name: pipeline.name, packed };
  const advice = 'Put the file in a bucket and give its URL as `file`, which the worker reads.';
  throw invalidPipeline(`Pipeline ${pipeline.name} is too large to send: over 1.5 MB when compressed. ${advice}`);
}

export function unpackDefinition(definition: Values): unknown {
  if (typeof definition.packed !== 'string') return definition;
  try {
    return decompress(definition.packed);
  } catch (error) {
    throw invalidPipeline(`The packed definition cannot be read: ${(error as Error).message}.`);
  }
}
