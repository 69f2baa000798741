export const httpOperations = {};
