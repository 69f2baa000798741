import { join } from 'node:path';
import { withDatabase } from '../database.js';
import { toJson } from '../documents/json.js';
import { OTHER_ATTRIBUTES, parquetOptions } from '../documents/parquet.js';
import { ExactNumber, type Row, type Value } from '../documents/values.js';
import { numberType } from '../sql/numbers.js';
import { identifier, literal } from '../sql/text.js';
import { ownCell, StagedFile } from '../staging/staged-file.js';

const MAX_COLUMNS = 200;

interface Column {
  name: string;
  types: Set<string>;
  wholeDigits: number;
  decimalPlaces: number;
}

function typeOf(value: Value): string {
  if (typeof value === 'string') return 'VARCHAR';
  if (typeof value === 'boolean') return 'BOOLEAN';
  return value instanceof ExactNumber ? 'NUMBER' : value instanceof Buffer ? 'BLOB' : 'JSON';
}

function cellOf(value: Value | undefined): string {
  return value === undefined ? '' : value instanceof ExactNumber ? value.plain() : ownCell(toJson(value, true));
}

function columnSql({ name, types, wholeDigits, decimalPlaces }: Column, json: string): string {
  const [type] = types.size === 1 ? types : ['JSON'];
  const exact = type === 'NUMBER' ? (numberType(wholeDigits, decimalPlaces) ?? 'JSON') : type;
  if (exact === 'BLOB') return `from_base64(${json} ->> '/$dynamodb_B') AS ${identifier(name)}`;
  return `${exact === 'VARCHAR' ? `${json} ->> '$'` : `${json}::${exact}`} AS ${identifier(name)}`;
}

/**
 * Gives each attribute a column: of its own type where all its values fit one exactly, and of JSON otherwise.
 * Attributes past the first 200, and those whose names DuckDB cannot tell apart, share one JSON column.
 */
export class ParquetItems {
  private readonly columns = new Map<string, Column>();
  private readonly taken = new Set([OTHER_ATTRIBUTES.toLowerCase()]);
  /** A file for each number of columns, since a row is staged before the later columns are known. */
  private readonly files = new Map<number, StagedFile>();
  private hasOthers = false;

  constructor(private readonly folder: string) {}

  add(rows: Row[]): void {
    const others = rows.map((row) => {
      let rest: Row | undefined;
      for (const [name, value] of row) if (!this.note(name, value)) (rest ??= new Map()).set(name, value);
      return rest;
    });
    const names = [...this.columns.keys()];
    const width = names.length;
    const file = this.files.get(width) ?? new StagedFile(join(this.folder, `width-${width}`), ',');
    this.files.set(width, file);
    this.hasOthers ||= others.some(Boolean);
    for (const [index, row] of rows.entries()) {
      file.addText(
        0,
        names.reduce((line, name) => `${line},${cellOf(row.get(name))}`, cellOf(others[index])),
      );
    }
    file.flush();
  }

  async writeTo(path: string, compression: string, signal?: AbortSignal): Promise<void> {
    const scans = [...this.files]
      .filter(([, file]) => file.rows > 0)
      .map(([width, file]) => {
        return `FROM ${file.scan(['others', ...Array.from({ length: width }, (_, index) => `c${index}`)], 'own')}`;
      });
    const selected = [...this.columns.values()].map((column, index) => columnSql(column, `c${index}`));
    if (this.hasOthers || selected.length === 0) selected.push(`others::JSON AS ${identifier(OTHER_ATTRIBUTES)}`);
    const rows = scans.join(' UNION ALL BY NAME ') || 'SELECT NULL AS others LIMIT 0';
    const bytesPerRow = Math.max(1, ...[...this.files.values()].map((file) => file.bytes / (file.rows || 1)));
    await withDatabase(this.folder, signal, (database) =>
      database.run(
        `COPY (SELECT ${selected.join(', ')} FROM (${rows})) TO ${literal(path)} (${parquetOptions(compression, bytesPerRow)})`,
      ),
    );
  }

  /** Says whether the attribute has a column. */
  private note(name: string, value: Value): boolean {
    let column = this.columns.get(name);
    if (!column) {
      if (this.columns.size >= MAX_COLUMNS || this.taken.has(name.toLowerCase()) || name.includes('\0')) return false;
      this.taken.add(name.toLowerCase());
      column = { name, types: new Set(), wholeDigits: 0, decimalPlaces: 0 };
      this.columns.set(name, column);
    }

    column.types.add(typeOf(value));
    if (value instanceof ExactNumber) {
      const { digits, magnitude } = value.parts();
      column.wholeDigits = Math.max(column.wholeDigits, magnitude);
      column.decimalPlaces = Math.max(column.decimalPlaces, digits.length - magnitude);
    }
    return true;
  }
}
