/** Resolves what only the caller's machine can. */
export async function prepareInput(operation: string, input: unknown): Promise<unknown> {
  return operation === 'runPipeline' ? (await import('./pipeline-file.js')).withDefinition(input) : input;
}
