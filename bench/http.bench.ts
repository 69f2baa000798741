import { execa } from 'execa';
import { AWS_ENV, deploy, median, peer, seconds, startHelper, startMinio } from './support/harness.js';

const MEGABYTES = 2048;
const ROUNDS = 3;

/** A 2 GB download into MinIO, beside `curl | s5cmd pipe`. */
export default async function http(): Promise<void> {
  const [minio, s5cmd] = await Promise.all([startMinio(), peer('s5cmd', 's5cmd')]);
  const url = `${await startHelper('bench/s3/file-server.ts')}/${MEGABYTES}`;
  const [Bucket, Key, destination] = ['bench', 'file', 's3://bench/file'];
  await minio.s3.createBucket({ Bucket });
  const drayage = await deploy({ AWS_ENDPOINT_URL: minio.url });
  const time = async (download: () => Promise<unknown>): Promise<number> => {
    const took = await seconds(download);
    const { ContentLength } = await minio.s3.headObject({ Bucket, Key });
    if (ContentLength !== MEGABYTES * 2 ** 20) throw new Error(`The object has ${ContentLength} bytes.`);
    await minio.s3.deleteObject({ Bucket, Key });
    return took;
  };
  const pipe = ['-c', 'curl -sS "$1" | "$2" --endpoint-url "$3" pipe "$4"', 'sh', url, s5cmd, minio.url, destination];
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await time(() => drayage.run('httpToObject', { url, destination })));
    theirs.push(await time(() => execa('sh', pipe, { env: AWS_ENV })));
  }
  const rate = (times: number[]): number => Math.round(MEGABYTES / median(times));
  console.log(`  httpToObject: ${rate(ours)} MB/s; the worker's peak ${await drayage.peakWorkerMb()} MB`);
  console.log(`  curl | s5cmd pipe: ${rate(theirs)} MB/s; Drayage is ${(rate(ours) / rate(theirs)).toFixed(2)}x that`);
}
