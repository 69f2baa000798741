import { globPattern } from './key-patterns.js';
import { type Location, OWN_FOLDER } from './location.js';

const JOB_MARKER =
  /(^|\/)(_SUCCESS|_(started|committed)(_\d+)?|_(common_)?metadata|\.DS_Store|\.[^/]*\.crc|_temporary\/.*|_spark_metadata\/.*)$/;

/**
 * Which keys of a folder count. `data` passes over folder markers and the markers of jobs, such as `_SUCCESS`;
 * `files` passes over folder markers only; `all` takes both. None takes Drayage's own folder.
 */
export type Take = 'data' | 'files' | 'all';

export interface KeyChoice {
  take: Take;
  match?: string | undefined;
  /** Leaves out the keys that start with this. */
  except?: string | undefined;
}

/** Tells whether a key under `prefix` belongs to the selection. */
export function keyFilter(prefix: Location, { match, take, except }: KeyChoice): (key: string) => boolean {
  const folderLength = prefix.key.lastIndexOf('/') + 1;
  const negated = match?.startsWith('!') === true;
  const glob = match === undefined ? undefined : globPattern(negated ? match.slice(1) : match);
  return (key) => {
    const relative = key.slice(folderLength);
    if (relative.startsWith(OWN_FOLDER) || relative.includes(`/${OWN_FOLDER}`)) return false;
    if (except !== undefined && key.startsWith(except)) return false;
    if (take !== 'all' && (key.endsWith('/') || key.endsWith('_$folder$'))) return false;
    if (take === 'data' && JOB_MARKER.test(relative)) return false;
    return !glob || glob.matches(relative) !== negated;
  };
}
