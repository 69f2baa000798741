import { rm } from 'node:fs/promises';
import type { ReaderOptions } from '../../operations/records.js';
import { type Database, withDatabase } from '../database.js';
import { toJson } from '../documents/json.js';
import { copyParquet } from '../documents/parquet.js';
import { wantedColumns } from '../fields.js';
import { withScratchFolder } from '../scratch.js';
import { Stage, stagedFiles } from '../staging/stage.js';
import type { SourceFile } from '../types.js';
import type { Segment } from './branches.js';
import { JSON_DELIMITER, stageJson } from './json-source.js';
import type { PlacedParquet } from './parquet-source.js';

export interface Workspace {
  stage: Stage;
  database: Database;
}

/**
 * Stages the files in segments of about `segmentBytes`, and runs `use` on each in turn while the next is being read.
 * There is always at least one.
 */
export async function forEachSegment<T>(
  files: SourceFile[],
  options: ReaderOptions,
  segmentBytes: number,
  signal: AbortSignal | undefined,
  use: (segment: Segment, workspace: Workspace) => Promise<T>,
): Promise<T[]> {
  return withScratchFolder((folder) =>
    withDatabase(
      folder,
      signal,
      async (database) => {
        const stage = new Stage(folder, options, signal);
        if (segmentBytes === Infinity) await stage.requireSpace(files, 2);
        const results: T[] = [];
        let [parquet, parquetBytes]: [PlacedParquet[], number] = [[], 0];
        let previous: Promise<void> | undefined;

        const handOver = async (): Promise<void> => {
          await previous;
          const segment = { ...stage.take(), parquet };
          [parquet, parquetBytes] = [[], 0];
          previous = (async () => {
            results.push(await use(segment, { stage, database }));
            await Promise.all([...stagedFiles(segment), ...segment.parquet].map(({ path }) => rm(path)));
          })();
          // Its failure is heard at the next hand-over.
          previous.catch(() => undefined);
        };
        const pause = async (): Promise<void> => (stage.bytes + parquetBytes >= segmentBytes ? handOver() : undefined);
        const add = (line: number, json: () => Buffer, raw: () => string): void =>
          stage.document(line, JSON_DELIMITER, raw, (file, at) => stageJson(file, at, line, json()));
        try {
          await stage.read(files, wantedColumns(options), {
            csv: (layout) => stage.csvSink(layout),
            json: (record, line) =>
              add(
                line,
                () => record,
                () => record.toString(),
              ),
            typed: (record) =>
              add(
                record.line,
                () => Buffer.from(toJson(record.row(), false)),
                () => record.text,
              ),
            async parquet(content) {
              // A connection runs one statement at a time.
              await previous;
              const file = await copyParquet(content, stage.newPath(), database);
              parquet.push({ ...file, firstPlace: stage.nextPlaces(file.rows) });
              parquetBytes += file.bytes;
              await pause();
            },
            pause,
          });
          if (!previous || stage.bytes + parquetBytes > 0) await handOver();
        } finally {
          await previous;
        }
        return results;
      },
      // Pushing the filter of bad rows down would compute each cast twice: for the check, and for the value.
      { filterPushdown: false },
    ),
  );
}
