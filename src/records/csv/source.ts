import type { ReaderOptions } from '../../operations/records.js';
import { findName } from '../fields.js';
import type { RowSource } from '../sql/field-query.js';
import { literal } from '../sql/text.js';
import { ABSENT } from '../sql/typed.js';
import type { StagedFile } from '../staging/staged-file.js';
import type { CsvLayout } from './layout.js';

export function csvSource({ names, delimiter }: CsvLayout, file: StagedFile, options: ReaderOptions): RowSource {
  const columns = names.map((_, index) => `c${index}`);
  const separator = literal(file.delimiter);
  const cell = `CASE WHEN regexp_matches(c, '["\\r\\n]') OR contains(c, ${separator})
    THEN '"' || replace(c, '"', '""') || '"' ELSE coalesce(c, '') END`;
  const unnamed = options.mapping ? [] : columns.filter((_, index) => names[index] === '');
  return {
    sql: `SELECT *, NULL::BIGINT AS _line FROM ${file.scan(columns, 'csv')}`,
    raw: `array_to_string(list_transform([${columns.join(', ')}], lambda c: ${cell}), ${separator})`,
    style: { decimalSeparator: options.decimalSeparator, semicolons: delimiter === ';' },
    untyped: true,
    checks: unnamed.map((column) => ({
      when: `trim(${column}) <> ''`,
      reason: literal(
        `column ${columns.indexOf(column) + 1} has a value and no name: name all with \`header\` and set \`skipRows\` to 1, or pick columns with \`mapping\``,
      ),
    })),
    input({ source }) {
      const sql = columns[findName(names, source)];
      return sql ? { type: 'VARCHAR', sql } : ABSENT;
    },
  };
}
