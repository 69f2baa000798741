export interface BadRow {
  file: string;
  /** The line on which the row starts; in a Parquet file, the row's number. */
  line: number;
  column?: string;
  reason: string;
}

export function describeBadRow({ file, line, column, reason }: BadRow): string {
  return `${file}, line ${line}${column === undefined ? '' : `, column "${column}"`}: ${reason}`;
}

/** The message of a `BadRows` failure. */
export function badRowsMessage(count: number, first: BadRow[], maxBadRows = 0): string {
  const shown = first.slice(0, 5).map(describeBadRow);
  return [
    `The source has ${count} bad ${count === 1 ? 'row' : 'rows'} and maxBadRows is ${maxBadRows}, so nothing was written.`,
    ...shown,
    'Mend the source, or raise maxBadRows to set bad rows aside in a rejects file.',
  ].join('\n');
}
