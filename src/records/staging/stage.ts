import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pMapIterable } from 'p-map';
import type { ReaderOptions } from '../../operations/records.js';
import { type Content, textOf, withContent } from '../content.js';
import type { CsvLayout } from '../csv/layout.js';
import type { CsvScanner } from '../csv/scanner.js';
import type { WantedColumn } from '../fields.js';
import { formatOf } from '../formats.js';
import { RowProblem } from '../problems.js';
import { pausing, readText, type TextSink } from '../read-text.js';
import { requireScratchSpace } from '../scratch.js';
import type { SourceFile } from '../types.js';
import { StagedFile } from './staged-file.js';

const SMALL_FILE_BYTES = 2 ** 19;
const FILES_AHEAD = 32;

/** What has been staged of a batch, or of a stretch of it. */
export interface Staged {
  csv: Map<string, { layout: CsvLayout; file: StagedFile }>;
  /** Rows of the other formats, in the form that the reader chose. */
  documents?: StagedFile;
  /** Rows found bad before DuckDB saw them. */
  rejects?: StagedFile;
}

export function stagedFiles({ csv, documents, rejects }: Staged): StagedFile[] {
  return [...[...csv.values()].map(({ file }) => file), documents, rejects].filter((file) => file !== undefined);
}

/** Small files cost a round trip each, so they are fetched ahead, several at a time. */
function fetchedAhead(files: SourceFile[]): AsyncIterable<SourceFile> {
  const fetch = async (file: SourceFile): Promise<SourceFile> => {
    if (file.size > SMALL_FILE_BYTES) return file;
    const pieces: Buffer[] = await (await file.open()).toArray();
    return { url: file.url, etag: file.etag, size: file.size, open: async () => Readable.from(pieces) };
  };
  return pMapIterable(files, fetch, { concurrency: FILES_AHEAD });
}

/**
 * Reads a batch of files into a few scratch files, one for each layout. Every row gets a place, a number that rises
 * through the batch: its file's base plus its line in a CSV file, or plus its number in any other.
 */
export class Stage {
  private staged: Staged = { csv: new Map() };
  private readonly bases: { url: string; base: number }[] = [];
  private readonly sparePaths: string[] = [];
  private base = 0;
  private lastPlace = 0;
  private pathCount = 0;

  constructor(
    readonly folder: string,
    readonly options: ReaderOptions,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async read(
    files: SourceFile[],
    wanted: WantedColumn[],
    sink: TextSink & {
      parquet(content: Content, file: SourceFile): Promise<void>;
      pause(content: Content): Promise<void> | void;
    },
  ): Promise<void> {
    for await (const file of fetchedAhead(files)) {
      const format = formatOf(file.url, this.options);
      this.base = this.lastPlace;
      this.bases.push({ url: file.url, base: this.base });
      await withContent(file, this.options, this.signal, async (content) => {
        if (content.head.length === 0) return;
        if (format === 'parquet') return sink.parquet(content, file);
        const text = pausing(await textOf(content, this.options), () => sink.pause(content));
        await readText(text, format, this.options, wanted, sink);
      });
    }
  }

  /** Refuses at once a batch that cannot fit, where each of its bytes takes `factor` on disk. */
  async requireSpace(files: SourceFile[], factor: number): Promise<void> {
    await requireScratchSpace(this.folder, factor * files.reduce((sum, { size }) => sum + size, 0));
  }

  newPath(): string {
    return join(this.folder, `staged-${this.pathCount++}`);
  }

  /** Gives out the next `count` places, and returns the first. */
  nextPlaces(count = 1): number {
    return (this.lastPlace += count) - count + 1;
  }

  locate(at: number, line: number | null): { file: string; line: number } {
    let [low, high] = [0, this.bases.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.bases[middle]?.base ?? at) < at) low = middle;
      else high = middle - 1;
    }
    const { url, base } = this.bases[low] ?? { url: '', base: 0 };
    return { file: url, line: line ?? at - base };
  }

  csvSink(layout: CsvLayout): (row: CsvScanner) => void {
    const signature = JSON.stringify([layout.delimiter, layout.names]);
    // Rows with a usual delimiter are copied as they are. Any other might trip DuckDB, or run into the row's place.
    const delimiter = ',;\t|'.includes(layout.delimiter) ? layout.delimiter : ',';
    let owner: Staged | undefined;
    let file: StagedFile;
    const current = (): StagedFile => {
      if (owner === this.staged) return file;
      owner = this.staged;
      file = owner.csv.get(signature)?.file ?? this.newFile(delimiter);
      owner.csv.set(signature, { layout, file });
      return file;
    };
    current();
    const usual = delimiter === layout.delimiter && layout.quote === '"' && !layout.escape && !layout.padded;
    return (row) => {
      const at = this.base + row.line;
      if (row.problem) this.reject(at, row.line, row.problem, undefined, row.text());
      else if (row.standard && delimiter === layout.delimiter) current().add(at, row.bytes, row.start, row.end);
      else
        current().addText(
          at,
          row
            .cells()
            .map((cell) => `"${cell.replaceAll('"', '""')}"`)
            .join(delimiter),
        );
      if (usual) current().addPlainRows(row, this.base, layout.names.length);
      this.lastPlace = this.base + row.nextLine;
    };
  }

  /** Stages one row of a format other than CSV through `add`, or sets it aside if that meets a `RowProblem`. */
  document(line: number, delimiter: string, raw: () => string, add: (file: StagedFile, at: number) => void): void {
    const at = this.nextPlaces();
    try {
      add((this.staged.documents ??= this.newFile(delimiter)), at);
    } catch (error) {
      if (!(error instanceof RowProblem)) throw error;
      this.reject(at, line, error.message, error.column, raw());
    }
  }

  get bytes(): number {
    return stagedFiles(this.staged).reduce((sum, file) => sum + file.bytes, 0);
  }

  /** Hands over what has been staged so far, and starts anew. */
  take(): Staged {
    const { staged } = this;
    this.staged = { csv: new Map() };
    for (const file of stagedFiles(staged)) file.flush();
    return staged;
  }

  /** Takes back what DuckDB has read. The largest file stays, to be written over. */
  async release(staged: Staged): Promise<void> {
    const [largest, ...others] = stagedFiles(staged).toSorted((left, right) => right.bytes - left.bytes);
    if (largest) this.sparePaths.push(largest.path);
    await Promise.all(others.map(({ path }) => rm(path)));
  }

  /** Removes what `release` has kept. */
  async dropSpares(): Promise<void> {
    await Promise.all(this.sparePaths.splice(0).map((path) => rm(path)));
  }

  private newFile(delimiter: string): StagedFile {
    return new StagedFile(this.sparePaths.pop() ?? this.newPath(), delimiter);
  }

  private reject(at: number, line: number, reason: string, column: string | undefined, raw: string): void {
    this.staged.rejects ??= new StagedFile(this.newPath(), '\x01');
    this.staged.rejects.addText(at, `\t${JSON.stringify([at, line, [column, reason], raw])}`);
  }
}
