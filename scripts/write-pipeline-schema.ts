// Written at build time, so that it always matches the catalogue.
import { writeFile } from 'node:fs/promises';
import { pipelineJsonSchema } from '../src/pipelines/json-schema.js';

await writeFile('dist/pipeline.schema.json', JSON.stringify(pipelineJsonSchema()));
