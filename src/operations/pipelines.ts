export const pipelinesOperations = {};
