import { DrayageError } from './errors.js';

export interface Location {
  scheme: 's3' | 'gs';
  bucket: string;
  /** Taken literally: `?`, `#`, `%` and `..` are ordinary characters. */
  key: string;
}

export const LOCATION_PATTERN = /^(s3|gs):\/\/([A-Za-z0-9][\w.-]*)(?:\/([\s\S]*))?$/;

/** Staged objects and rejects live under this folder, which listings and triggers pass over. */
export const OWN_FOLDER = '.drayage/';

export function parseLocation(url: string): Location {
  const [, scheme, bucket, key = ''] = LOCATION_PATTERN.exec(url) ?? [];
  if (!bucket) throw new DrayageError('InvalidInput', `"${url}" is not a location. Write it as s3://bucket/key.`);
  return { scheme: scheme as Location['scheme'], bucket, key };
}

export function formatLocation({ scheme, bucket, key }: Location): string {
  return `${scheme}://${bucket}/${key}`;
}

export function isFolder({ key }: Location): boolean {
  return key === '' || key.endsWith('/');
}

/** Drayage's own folder in the bucket that holds `url`. */
export function ownFolderBeside(url: string): string {
  return formatLocation({ ...parseLocation(url), key: OWN_FOLDER });
}

/** Names a source in one line, however many URLs it lists. */
export function describeSource(source: string | string[]): string {
  const [first = 'nothing', ...rest] = [source].flat();
  return rest.length > 0 ? `${first} and ${rest.length} more` : first;
}
