import type { SelectInput } from '../../../operations/programs.js';
import type { Text } from '../../../records/content.js';
import { formatOfName, identifier } from '../../../records/index.js';
import { unreadable } from '../../../records/problems.js';
import { readText } from '../../../records/read-text.js';
import { Stage } from '../../../records/staging/stage.js';
import type { Query } from './query.js';

/** Checks and copies a CSV file's rows, and returns the SQL that reads them. Every cell is text. */
export async function csvTable(
  text: Text,
  options: SelectInput,
  query: Query,
  folder: string,
): Promise<string | undefined> {
  const named = query.names.filter((name) => !/^_\d+$/.test(name));
  const { header = named.length > 0 ? 'use' : 'none', delimiter, quote, escape } = options;
  const wanted = (header === 'use' ? named : []).map((name) => ({ name, required: false, why: 'columns' as const }));
  const stage = new Stage(folder, {}, undefined);
  let names: string[] = [];
  const format = formatOfName(text.url).format === 'tsv' ? 'tsv' : 'csv';
  await readText(text, format, { delimiter, quote, escape, numberedColumns: header === 'none' }, wanted, {
    csv(layout) {
      names = layout.written.map((name, at) => (header === 'use' && name.trim()) || `_${at + 1}`);
      const keep = stage.csvSink(layout);
      return (row) => {
        if (row.problem) throw unreadable(text.url, `${row.problem}.`, row.line);
        keep(row);
      };
    },
    json: () => undefined,
    typed: () => undefined,
  });
  const [staged] = stage.take().csv.values();
  if (!staged) return undefined;
  const columns = names.map((name, at) => `coalesce(c${at}, '') AS ${identifier(name)}`);
  const cells = names.map((_, at) => `c${at}`);
  return `SELECT ${columns.join(', ')} FROM ${staged.file.scan(cells, 'csv')}`;
}
