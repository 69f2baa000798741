import { appendFile } from 'node:fs/promises';
import type { BadRow } from '../../operations/bad-rows.js';
import type { BadRows } from '../types.js';
import type { Stage, Staged } from './stage.js';

const SHOWN = 10;
const ROWS_PER_WRITE = 1000;

type Line = [at: number, line: number | null, problem: [column: string | null, reason: string], raw: string];

/** The rows that were set aside while staging, as `_at` and `line`, to be put beside those that SQL finds bad. */
export function rejectsQuery({ rejects }: Staged): string[] {
  return rejects ? [`SELECT _at, line FROM ${rejects.scan(['line'], 'none')}`] : [];
}

/** Turns bad rows' lines, which start with a tab, into a rejects file. */
export class BadRowFile {
  private readonly result: BadRows;
  private pending: Line[] = [];

  constructor(private readonly stage: Stage) {
    this.result = { count: 0, first: [], path: stage.newPath() };
  }

  add(text: string): void {
    this.pending.push(JSON.parse(text));
  }

  /** Writes the rows added so far, in source order. They must come after all that were written before. */
  async flush(): Promise<void> {
    const lines = this.pending.sort(([a], [b]) => a - b);
    this.pending = [];
    for (let from = 0; from < lines.length; from += ROWS_PER_WRITE) {
      await appendFile(
        this.result.path,
        lines
          .slice(from, from + ROWS_PER_WRITE)
          .map((line) => this.report(line))
          .join(''),
      );
    }
  }

  async finish(): Promise<BadRows> {
    await this.flush();
    await appendFile(this.result.path, '');
    return this.result;
  }

  private report([at, line, [column, reason], row]: Line): string {
    const bad: BadRow = {
      ...this.stage.locate(at, line),
      ...(column === null ? {} : { column: column.slice(0, 255) }),
      reason,
    };
    if (this.result.count++ < SHOWN) this.result.first.push(bad);
    return `${JSON.stringify({ ...bad, row })}\n`;
  }
}
