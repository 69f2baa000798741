import { DrayageError } from '../operations/errors.js';

/** What is wrong with one row. The rest of the file can still be read. */
export class RowProblem extends Error {
  constructor(
    reason: string,
    public column?: string,
  ) {
    super(reason);
  }
}

/** Runs `read`, and lays any problem that it meets to `column`. */
export function inColumn<T>(column: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof RowProblem) error.column ??= column;
    throw error;
  }
}

export function unreadable(url: string, reason: string, line?: number): DrayageError {
  return new DrayageError('UnreadableFile', `${url}${line ? `, line ${line}` : ''}: ${reason}`);
}

export function excerpt(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}...` : text);
}

export function listOf(names: string[]): string {
  return names.slice(0, 30).map(excerpt).join(', ') + (names.length > 30 ? ', ...' : '');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
