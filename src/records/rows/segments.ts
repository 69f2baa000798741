import { rm } from 'node:fs/promises';
import type { ReaderOptions } from '../../operations/records.js';
import { type Database, withStretchDatabase } from '../database.js';
import { toJson } from '../documents/json.js';
import { copyParquet } from '../documents/parquet.js';
import { wantedColumns } from '../fields.js';
import { withScratchFolder } from '../scratch.js';
import { Relay, withRelay } from '../staging/relay.js';
import { Stage } from '../staging/stage.js';
import type { SourceFile } from '../types.js';
import type { Segment } from './branches.js';
import { JSON_DELIMITER, stageJson } from './json-source.js';
import type { PlacedParquet } from './parquet-source.js';

// Segments double in size: DuckDB gets to work soon, and later plans its query less often.
const FIRST_BYTES = 16 * 2 ** 20;
const MOST_BYTES = 96 * 2 ** 20;

export interface Workspace {
  stage: Stage;
  database: Database;
  /** For work on a segment's output, which can go on beside DuckDB's on the next. */
  outputs: Relay<void>;
}

type Use<T> = (segment: Segment, workspace: Workspace) => Promise<T>;

async function stageSegments<T>(
  files: SourceFile[],
  workspace: Workspace,
  relay: Relay<T>,
  use: Use<T>,
): Promise<void> {
  const { stage, database } = workspace;
  let [parquet, parquetBytes]: [PlacedParquet[], number] = [[], 0];
  let segmentBytes = FIRST_BYTES;
  const handOver = (): Promise<void> =>
    relay.start(async () => {
      const segment = { ...stage.take(), parquet };
      [parquet, parquetBytes, segmentBytes] = [[], 0, Math.min(segmentBytes * 2, MOST_BYTES)];
      const result = await use(segment, workspace);
      await Promise.all([stage.release(segment), ...segment.parquet.map(({ path }) => rm(path))]);
      return result;
    });
  const pause = async (): Promise<void> => (stage.bytes + parquetBytes >= segmentBytes ? handOver() : undefined);
  await stage.read(files, wantedColumns(stage.options), {
    csv: (layout) => stage.csvSink(layout),
    json(record, line) {
      const text = (): string => record.toString();
      stage.document(line, JSON_DELIMITER, text, (file, at) => stageJson(file, at, line, record));
    },
    typed({ line, row, text }) {
      const json = (): Buffer => Buffer.from(toJson(row(), false));
      stage.document(line, JSON_DELIMITER, text, (file, at) => stageJson(file, at, line, json()));
    },
    async parquet(content, source) {
      await stage.requireSpace([source], 1);
      // A connection runs one statement at a time.
      await relay.idle();
      const file = await copyParquet(content, stage.newPath(), database);
      parquet.push({ ...file, firstPlace: stage.nextPlaces(file.rows) });
      parquetBytes += file.bytes;
      await pause();
    },
    pause,
  });
  if (!relay.hasStarted || stage.bytes + parquetBytes > 0) await handOver();
}

/**
 * Stages the files in segments, and runs `use` on each in turn while the next is being read.
 * There is always at least one.
 */
export function forEachSegment<T>(
  files: SourceFile[],
  options: ReaderOptions,
  signal: AbortSignal | undefined,
  use: Use<T>,
): Promise<T[]> {
  return withScratchFolder((folder) =>
    withStretchDatabase(folder, signal, async (database) => {
      const workspace = { stage: new Stage(folder, options, signal), database, outputs: new Relay<void>() };
      return withRelay<T>((relay) => stageSegments(files, workspace, relay, use)).finally(() =>
        workspace.outputs.idle(),
      );
    }),
  );
}
