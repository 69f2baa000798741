import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { DrayageError } from './errors.js';

/** A sentence, with a space in front, that names the nearest known word; empty if none is near. */
export function didYouMean(word: string, known: string[]): string {
  if (known.length === 0) return '';
  const nearest = closest(word, known);
  return distance(word.toLowerCase(), nearest.toLowerCase()) <= word.length / 2 ? ` Did you mean "${nearest}"?` : '';
}

function explainIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code !== 'unrecognized_keys') return undefined;
  const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
  return issue.keys.map((key) => `unknown field "${key}".${didYouMean(key, known)}`).join(' ');
}

/** A union says only that nothing fitted. The branch that got past the type check knows what is wrong. */
function mostSpecific(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const near = issue.errors.filter((branch) => branch.some(({ code, path }) => code !== 'invalid_type' || path.length));
  if (near.length !== 1) return [issue];
  return near.flat().flatMap((inner) => mostSpecific({ ...inner, path: [...issue.path, ...inner.path] }));
}

export interface Problem {
  path: PropertyKey[];
  message: string;
}

export function tryParse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): { value: z.output<Schema> } | { problems: Problem[] } {
  const parsed = schema.safeParse(value, { error: explainIssue });
  return parsed.success ? { value: parsed.data } : { problems: parsed.error.issues.flatMap(mostSpecific) };
}

export function describeProblem({ path, message }: Problem): string {
  return path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message;
}

/** Parses `value`, or throws an error that names each wrong field of `subject`. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  subject: string,
  failureType = 'InvalidInput',
): z.output<Schema> {
  const parsed = tryParse(schema, value);
  if ('value' in parsed) return parsed.value;
  const lines = parsed.problems.slice(0, 20).map((problem) => `\n  ${describeProblem(problem)}`);
  throw new DrayageError(failureType, `${subject} is not valid:${lines.join('')}`);
}
