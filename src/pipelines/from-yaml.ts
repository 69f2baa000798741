import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, visit } from 'yaml';
import type { z } from 'zod';
import type { Pipeline } from '../operations/pipeline-definition.js';
import { parseYamlDocument } from '../operations/yaml.js';
import { aheadOfRun, findProblems, parseDefinition, type Surroundings } from './check.js';
import { isValues, mapValues, type Values } from './json.js';
import { invalidPipeline, type PlacedProblem, refuse } from './problems.js';

/** The offset of the key or item at `path`, or of the nearest one above it that is written out. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const marked: unknown = pair ? pair.key : isSeq(node) && node.items[step as number];
    if (!isNode(marked)) break;
    offset = marked.range?.[0] ?? offset;
    node = pair ? pair.value : marked;
  }
  return offset;
}

/** A field such as `with:` that has nothing after it counts as absent. */
function withoutBlanks(pipeline: Values): Values {
  const filled = (fields: Values): Values =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const { tasks } = pipeline;
  return filled({
    ...pipeline,
    tasks: isValues(tasks) ? mapValues(tasks, (task) => (isValues(task) ? filled(task) : task)) : tasks,
  });
}

/** Reads and checks a pipeline file. The pipeline and its tasks say which line they came from. */
export function pipelineFromYaml(
  text: string,
  file: string,
  surroundings: (pipeline: Pipeline) => Surroundings = aheadOfRun,
): Pipeline {
  const lines = new LineCounter();
  const document = parseYamlDocument(text, file, lines);
  const at = (offset = 0): string => `${file}:${Math.max(1, lines.linePos(offset).line)}`;
  const refuseHere = (problems: PlacedProblem[]): never =>
    refuse(
      problems.map((problem) => {
        const unknownKey = (problem as z.core.$ZodIssueUnrecognizedKeys).keys?.slice(0, 1) ?? [];
        return { ...problem, origin: at(offsetOf(document, [...problem.path, ...unknownKey])) };
      }),
    );

  visit(document, {
    Pair(_, { key }) {
      if (isMap(key))
        throw invalidPipeline(`${at(key.range?.[0])}: a value that begins with {{ needs quotes around it.`);
    },
  });
  if (!isMap(document.contents)) throw invalidPipeline(`${at()}: a pipeline file holds \`name\` and \`tasks\`.`);
  let content: unknown;
  try {
    // Thousands of tasks may share one anchor; the library still stops aliases that multiply.
    content = document.toJS({ maxAliasCount: 100_000 });
    JSON.stringify(content);
  } catch (error) {
    throw invalidPipeline(`${file}: ${(error as Error).message.split('\n')[0]}`);
  }
  const parsed = parseDefinition(withoutBlanks(content as Values));
  if ('problems' in parsed) return refuseHere(parsed.problems);
  const pipeline = parsed.value;
  const problems = findProblems(pipeline, surroundings(pipeline));
  if (problems.length > 0) refuseHere(problems);

  const written = document.get('tasks');
  for (const { key } of isMap(written) ? written.items : []) {
    const task = isScalar(key) && pipeline.tasks[String(key.value)];
    if (task) task.origin = at(key.range?.[0]);
  }
  return { ...pipeline, origin: at(offsetOf(document, ['name'])) };
}
