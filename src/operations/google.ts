export const googleOperations = {};
