// Redshift's SQL, rewritten for PostgreSQL.

const PIECE = /'(?:[^'\\]|\\[^]|'')*'|"(?:[^"]|"")*"|(\$\w*\$)[^]*?\1|--.*|\/\*[^]*?\*\/|::|:\w+|[\w$]+|[^]/g;

export const SETUP = `
  CREATE DOMAIN super AS jsonb;
  CREATE DOMAIN varbyte AS bytea;
  CREATE SEQUENCE identities;
  CREATE FUNCTION "identity"() RETURNS bigint AS $$ SELECT nextval('identities') $$ LANGUAGE sql;
  CREATE FUNCTION getdate() RETURNS timestamp AS $$ SELECT now()::timestamp(0) $$ LANGUAGE sql;
  CREATE FUNCTION pg_last_copy_count() RETURNS bigint AS $$ SELECT current_setting('copy.count')::bigint $$ LANGUAGE sql;
  CREATE FUNCTION pg_last_unload_count() RETURNS bigint AS $$ SELECT current_setting('unload.count')::bigint $$ LANGUAGE sql;
  CREATE TABLE sys_load_error_detail (session_id int, start_time timestamp, file_name char(256), line_number bigint,
    column_name char(127), error_message char(512))`;

/** Redshift records keys and does not enforce them. */
export const UNENFORCE_KEYS = `
  UPDATE pg_index SET indisready = false, indisvalid = false WHERE indisunique AND indisready AND indrelid > 16383`;

export function piecesOf(sql: string): string[] {
  return (sql.match(PIECE) ?? []).map((piece) => (/^(--|\/\*)/.test(piece) ? ' ' : piece));
}

export function stringValue(piece: string): string {
  if (piece.startsWith('$')) return piece.replace(/^(\$\w*\$)([^]*)\1$/, '$2');
  const escapes: Record<string, string> = { t: '\t', n: '\n', r: '\r' };
  return piece.slice(1, -1).replace(/''|\\([^])/g, (_, next?: string) => (next ? (escapes[next] ?? next) : "'"));
}

function withRedshiftTypes(ddl: string): string {
  return ddl
    .replace(/\b(text|varchar)\b(?!\s*\()/gi, 'varchar(256)')
    .replace(/\bvarchar\s*\(max\)/gi, 'varchar(65535)')
    .replace(/\bvarbyte\s*\(\d+\)/gi, 'varbyte')
    .replace(/\bidentity\s*\([\d, ]+\)/gi, 'DEFAULT "identity"()')
    .replace(/\b(compound\s+)?(sortkey|distkey)\s*(\([^)]*\))?|\bdiststyle\s+\w+|\bencode\s+\w+/gi, '');
}

export function toPostgres(sql: string, parameters: Map<string, string>): string {
  const kept: string[] = [];
  const keep = (text: string): string => `\0${kept.push(text) - 1}\0`;
  const plain = (value: string): string => keep(`'${value.replaceAll("'", "''")}'`);
  const bare = piecesOf(sql)
    .map((piece) => {
      const value = parameters.get(piece);
      if (value !== undefined) return plain(value);
      if (piece.startsWith('"')) return keep(piece.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
      return /^('|\$\w*\$)/.test(piece) ? plain(stringValue(piece)) : piece;
    })
    .join('');
  const isDdl = /^\s*(CREATE|ALTER)\s+(TEMP\s+)?TABLE/i.test(bare);
  for (const [, size] of isDdl ? bare.matchAll(/varchar\s*\((\d+)\)/gi) : []) {
    if (Number(size) > 65_535) throw new Error('length for type varchar cannot exceed 65535');
  }
  const parts = (isDdl ? withRedshiftTypes(bare) : bare).split('\0');
  return parts.map((part, index) => (index % 2 === 0 ? part : kept[Number(part)])).join('');
}

/** The words after a COPY's or an UNLOAD's path. */
export class Options {
  private readonly pieces: string[];

  constructor(pieces: string[], known: RegExp) {
    this.pieces = pieces.filter((piece) => piece.trim() && !/^(as|format|by)$/i.test(piece));
    const unknown = this.pieces.find((piece) => !/^['"\d(),]/.test(piece) && !known.test(piece.toUpperCase()));
    if (unknown) throw new Error(`syntax error at or near "${unknown}"`);
    if (!/^(default$|arn:aws:iam::\d{12}:role\/)/.test(this.value('IAM_ROLE') ?? '')) {
      throw new Error('no valid IAM_ROLE was given');
    }
  }

  has(word: string): boolean {
    return this.after(word) !== undefined;
  }

  after(word: string): string[] | undefined {
    const at = this.pieces.findIndex((piece) => piece.toUpperCase() === word);
    return at < 0 ? undefined : this.pieces.slice(at + 1);
  }

  value(word: string): string | undefined {
    const next = this.after(word)?.[0];
    return next?.startsWith("'") ? stringValue(next) : next?.toLowerCase();
  }
}
