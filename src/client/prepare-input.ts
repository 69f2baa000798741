/** Resolves what only the caller's machine can. */
export function prepareInput(_operation: string, input: unknown): Promise<unknown> {
  return Promise.resolve(input);
}
