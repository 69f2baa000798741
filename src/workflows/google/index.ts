import { activityWorkflow } from '../runtime/define.js';

export const createBigQueryDataset = activityWorkflow('createBigQueryDataset');
export { loadBigQuery } from './load.js';
