import { DrayageError } from '../operations/errors.js';
import { describeProblem, type Problem } from '../operations/validate.js';

const MOST_SHOWN = 20;

/** A problem, and the file and line or the table and key where it is written. */
export interface PlacedProblem extends Problem {
  origin?: string | undefined;
}

export function invalidPipeline(message: string): DrayageError {
  return new DrayageError('InvalidPipeline', message);
}

export function refuse(problems: PlacedProblem[]): never {
  const lines = problems.map((problem) => `${problem.origin ? `${problem.origin}: ` : ''}${describeProblem(problem)}`);
  const more = lines.length > MOST_SHOWN ? [`and ${lines.length - MOST_SHOWN} more problems`] : [];
  throw invalidPipeline([...lines.slice(0, MOST_SHOWN), ...more].join('\n'));
}

/** What `step` refuses, as a problem at `path`. */
export function problemsOf(path: PropertyKey[], step: () => unknown): Problem[] {
  try {
    step();
    return [];
  } catch (error) {
    if (!(error instanceof DrayageError)) throw error;
    return [{ path, message: error.message }];
  }
}

export function under(prefix: PropertyKey[], problems: PlacedProblem[], origin?: string): PlacedProblem[] {
  return problems.map((problem) => ({
    ...problem,
    path: [...prefix, ...problem.path],
    origin: problem.origin ?? origin,
  }));
}
