import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Checked } from '../../../operations/catalogue.js';
import { DrayageError } from '../../../operations/errors.js';
import type { SelectOutput } from '../../../operations/programs.js';
import { characterOf } from '../../../operations/records.js';
import { textOf, withContent } from '../../../records/content.js';
import {
  type Database,
  formatOfName,
  identifier,
  literal,
  type SourceFile,
  withDatabase,
} from '../../../records/index.js';
import { explainFullDisk } from '../../../records/scratch.js';
import { AS_LINES } from '../../../records/sql/text.js';
import { csvTable } from './csv-table.js';
import { jsonTable, WHOLE_RECORD } from './json-table.js';
import { badQuery, translate } from './query.js';

type Input = Checked<'transformObject'> & { select: string };
type Format = 'csv' | 'json';

const FORMATS: Record<string, Format> = { csv: 'csv', tsv: 'csv', json: 'json', jsonl: 'json' };
const formatOf = (url: string): Format | undefined => FORMATS[formatOfName(url).format ?? ''];

async function csvCopy(
  database: Database,
  { header = false, delimiter = ',' }: Partial<SelectOutput>,
): Promise<[columns: string, settings: string]> {
  const described = await database.all<{ column_name: string; column_type: string }>('DESCRIBE result');
  const columns = described.map(({ column_name: name, column_type: type }) => {
    const value = /^(STRUCT|MAP)|\]$/.test(type) ? `to_json(${identifier(name)})` : identifier(name);
    // DuckDB would quote an empty cell. A row of one such cell needs that, or it would be a blank line.
    return `${described.length > 1 ? `nullif(${value}::VARCHAR, '')` : `coalesce(${value}::VARCHAR, '')`} AS ${identifier(name)}`;
  });
  return [columns.join(', '), `FORMAT csv, HEADER ${header}, DELIMITER ${literal(characterOf(delimiter) ?? ',')}`];
}

/** Runs `select` over an object, in a DuckDB that reaches nothing but its own folder. Returns the result's path. */
export async function runSelect(
  source: SourceFile,
  input: Input,
  scratch: string,
  signal: AbortSignal,
): Promise<{ path: string; warnings: string[] }> {
  const { selectInput = {}, selectOutput } = input;
  const from = selectInput.format ?? formatOf(source.url) ?? 'csv';
  const to = selectOutput?.format ?? formatOf(input.destination) ?? from;
  // With a program after it, the destination's name says nothing about the query's output.
  const isLast = !input.program && !input.function;
  const format = isLast ? to : (selectOutput?.format ?? from);
  const compression = isLast ? formatOfName(input.destination).compression : 'none';
  const folder = join(scratch, 'select');
  const path = join(folder, `input.${format}`);
  await mkdir(folder);

  return withDatabase(folder, signal, async (database) => {
    const query = await translate(database, input.select);
    if (query.rows && from === 'csv') throw badQuery('a path after S3Object[*] needs JSON input.');
    const keepWhole = from === 'json' && format === 'json' && query.takesWholeRows;
    const table = await withContent(source, {}, signal, async (content) => {
      const text = await textOf(content, { encoding: selectInput.encoding });
      return from === 'csv' ? csvTable(text, selectInput, query, folder) : jsonTable(text, query, keepWhole, folder);
    });
    // A source with no rows has no columns either, so it is given those that the query asks for.
    const asked = new Set([
      '_1',
      ...query.names.map((name) => name.toLowerCase()),
      ...(keepWhole ? [WHOLE_RECORD] : []),
    ]);
    const empty = `SELECT ${[...asked].map((name) => `NULL AS ${identifier(name)}`).join(', ')} WHERE false`;
    try {
      await database.run(`CREATE VIEW s3object AS ${table ?? empty}`);
      await database.run(`CREATE VIEW result AS ${query.sql}`);
      const [columns, settings] =
        format === 'csv'
          ? await csvCopy(database, selectOutput ?? {})
          : keepWhole
            ? [identifier(WHOLE_RECORD), AS_LINES]
            : ['*', 'FORMAT json'];
      await database.run(
        `COPY (SELECT ${columns} FROM result) TO ${literal(path)} (${settings}, COMPRESSION ${literal(compression)})`,
      );
    } catch (error) {
      const explained = explainFullDisk(error);
      if (signal.aborted || explained instanceof DrayageError) throw explained;
      throw badQuery((error as Error).message.replace(/\s+LINE \d+:.*/s, ''));
    }
    const isGuess = from === 'csv' && !selectInput.header && query.names.length === 0 && !query.takesWholeRows;
    const warning =
      'The query names no column, so the first line was read as data. Set `selectInput.header` to say which it is.';
    return { path, warnings: isGuess ? [warning] : [] };
  });
}
