/** Resolves what only the caller's machine can. */
export async function prepareInput(operation: string, input: unknown): Promise<unknown> {
  if (operation === 'runGlueJob') return (await import('./glue-scripts.js')).withScriptText(input);
  return operation === 'runPipeline' ? (await import('./pipeline-file.js')).withDefinition(input) : input;
}
