import { CommanderError } from 'commander';
import { DrayageError } from '../operations/errors.js';

const WRONG_USAGE = new Set(['InvalidInput', 'InvalidConfig', 'InvalidPipeline', 'IdConflict']);

export interface OutputOptions {
  json?: boolean;
}

export const JSON_OPTION = ['--json', 'Print one JSON value on standard output.'] as const;

/** Data can hold escape sequences, which must not drive the reader's terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

/** Everything but the result goes to standard error. */
export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Prints a command's result: as JSON, or for people as `text`, by default YAML. */
export async function print(value: unknown, { json }: OutputOptions, text?: string): Promise<void> {
  if (json) return void process.stdout.write(`${JSON.stringify(value ?? null)}\n`);
  const readable = text ?? (await import('yaml')).stringify(value, { lineWidth: 0 });
  process.stdout.write(`${printable(readable).trimEnd()}\n`);
}

/** Rows as aligned columns. */
export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const align = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => align(row).trimEnd()).join('\n');
}

export function reportError(error: unknown, json: boolean): void {
  const usage = error instanceof CommanderError;
  const type = usage ? 'InvalidInput' : error instanceof DrayageError ? error.type : (error as Error).name;
  const { message: own, cause } = error as Error;
  const message = cause instanceof Error ? `${own}: ${cause.message}` : own;
  process.exitCode = WRONG_USAGE.has(type) ? 2 : 1;
  if (json) process.stdout.write(`${JSON.stringify({ error: { type, message } })}\n`);
  // Commander has printed its own.
  else if (!usage) say(`${type}: ${message}`);
}
