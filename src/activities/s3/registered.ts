export type FunctionOptions = object;
