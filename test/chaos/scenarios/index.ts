import { dynamodbScenarios } from './dynamodb.js';
import { jobScenarios } from './jobs.js';
import { objectScenarios } from './objects.js';
import { pipelineScenarios } from './pipelines.js';
import { warehouseScenarios } from './warehouses.js';

/**
 * For each operation: a function that sets the scene and returns its `input`, a check for when the run has
 * `completed`, and one for when it was `stopped`.
 */
export const scenarios = {
  ...dynamodbScenarios,
  ...warehouseScenarios,
  ...jobScenarios,
  ...pipelineScenarios,
  ...objectScenarios,
};
