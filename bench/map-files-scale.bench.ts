import pMap from 'p-map';
import { Bucket, ROWS, setUp, users } from './map-files-setup.js';

const TINY_FILES = 10_000;

export default async function mapFilesAtScale(): Promise<void> {
  const { s3, upload, map, report } = await setUp();
  const Body = [...users(3)].join('');
  const keys = Array.from({ length: TINY_FILES }, (_, index) => `tiny/${index}.csv`);
  await pMap(keys, (Key) => s3.putObject({ Bucket, Key, Body }), { concurrency: 16 });
  await report(`${TINY_FILES} files of 3 rows`, await map('tiny/', TINY_FILES * 3));

  await upload('tenfold.csv', ROWS * 10);
  await report(`${ROWS * 10} rows in one file`, await map('tenfold.csv', ROWS * 10));
}
