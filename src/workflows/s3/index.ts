import { activityWorkflow } from '../runtime/define.js';

export { copyPrefix, deleteObjects } from './prefixes.js';
export { waitForKeys } from './wait-for-keys.js';

export const createBucket = activityWorkflow('createBucket');
export const deleteBucket = activityWorkflow('deleteBucket');
export const getBucketTags = activityWorkflow('getBucketTags');
export const putBucketTags = activityWorkflow('putBucketTags');
export const deleteBucketTags = activityWorkflow('deleteBucketTags');
export const createObject = activityWorkflow('createObject');
export const readObject = activityWorkflow('readObject');
export const copyObject = activityWorkflow('copyObject');
export const listObjects = activityWorkflow('listObjects');
export const listPrefixes = activityWorkflow('listPrefixes');
export const transformObject = activityWorkflow('transformObject', { heavy: true });
export const runProgram = activityWorkflow('runProgram', { heavy: true });
