import { runProgram, transformObject } from './programs.js';
import { bucketOperations } from './s3-buckets.js';
import { objectOperations } from './s3-objects.js';
import { prefixOperations } from './s3-prefixes.js';
import { waitForKeys } from './wait-for-keys.js';

export const s3Operations = {
  waitForKeys,
  ...bucketOperations,
  ...objectOperations,
  ...prefixOperations,
  transformObject,
  runProgram,
};
