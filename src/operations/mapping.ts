export const mappingOperations = {};
