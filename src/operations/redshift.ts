export const redshiftOperations = {};
