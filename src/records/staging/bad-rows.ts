import { appendFileSync } from 'node:fs';
import type { BadRow } from '../../operations/bad-rows.js';
import type { BadRows } from '../types.js';
import type { Stage, Staged } from './stage.js';

const SHOWN = 10;

type Line = [at: number, line: number | null, problem: [column: string | null, reason: string], raw: string];

/** The rows that were set aside while staging, as `_at` and `line`, to be put beside those that SQL finds bad. */
export function rejectsQuery({ rejects }: Staged): string[] {
  return rejects ? [`SELECT _at, line FROM ${rejects.scan(['line'], 'none')}`] : [];
}

/** Turns bad rows' lines, which start with a tab, into a rejects file. */
export class BadRowFile {
  private readonly result: BadRows;
  private pending = '';

  constructor(private readonly stage: Stage) {
    this.result = { count: 0, first: [], path: stage.newPath() };
  }

  add(text: string): void {
    const [at, line, [column, reason], row]: Line = JSON.parse(text);
    const bad: BadRow = {
      ...this.stage.locate(at, line),
      ...(column === null ? {} : { column: column.slice(0, 255) }),
      reason,
    };
    if (this.result.count++ < SHOWN) this.result.first.push(bad);
    this.pending += `${JSON.stringify({ ...bad, row })}\n`;
    if (this.pending.length > 2 ** 18) this.finish();
  }

  finish(): BadRows {
    appendFileSync(this.result.path, this.pending);
    this.pending = '';
    return this.result;
  }
}
