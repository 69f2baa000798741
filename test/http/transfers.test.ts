// Long downloads on real workers, into MinIO.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { historyText, MB, md5Of, openUploads } from '../s3/helpers.js';
import { launchMinio } from '../support/minio.js';
import { gate, serve } from '../support/proxy.js';
import { atEnd, deploy, eventually, failureOf, unique } from '../support/stack.js';

const { url: endpoint, s3, stop } = await launchMinio();
atEnd(stop);
const env = { AWS_ENDPOINT_URL: endpoint };
const { drayage } = await deploy({ env });

/** Each megabyte is filled with its number, so that one out of place changes the checksum. */
function* content(megabytes, fromByte = 0) {
  for (let at = Math.floor(fromByte / MB); at < megabytes; at++) {
    yield Buffer.alloc(MB, createHash('md5').update(`${at}`).digest()).subarray(Math.max(0, fromByte - at * MB));
  }
}

/** `halfway` runs once, in the middle of the first answer. If it returns true, that connection is cut. */
async function serveFile(megabytes, { ranges = true, halfway } = {}) {
  const starts = [];
  const url = await serve(({ headers }, response) => {
    const [size, start] = [megabytes * MB, Number(/\d+/.exec(headers.range ?? '') ?? 0)];
    const isFirst = starts.push(start) === 1;
    response.writeHead(start ? 206 : 200, {
      'content-length': size - start,
      ...(ranges && { etag: '"one"', 'accept-ranges': 'bytes' }),
      ...(start && { 'content-range': `bytes ${start}-${size - 1}/${size}` }),
    });
    const chunks = async function* () {
      let sent = 0;
      for (const chunk of content(megabytes, start)) {
        if (isFirst && sent++ === megabytes / 2 && (await halfway?.())) return void response.destroy();
        yield chunk;
      }
    };
    Readable.from(chunks(), { highWaterMark: 1 }).pipe(response);
  });
  return { url, starts };
}

async function makeDestination() {
  const [Bucket, Key] = [unique('bucket'), unique('file')];
  await s3.createBucket({ Bucket });
  // MinIO lists the uploads of other buckets too.
  const uploads = async () => (await openUploads(s3, Bucket)).filter((key) => key === Key);
  return {
    destination: `s3://${Bucket}/${Key}`,
    isVisible: async () => (await s3.listObjectsV2({ Bucket })).KeyCount > 0,
    uploads,
    expectWhole: async (megabytes) => {
      expect(await md5Of((await s3.getObject({ Bucket, Key })).Body)).toBe(await md5Of(content(megabytes)));
      expect(await uploads()).toEqual([]);
    },
  };
}

describe.concurrent('httpToObject', () => {
  test('1 GB passes through a worker with a heap of 256 MB, which stays under 400 MB in all', async () => {
    const own = await deploy({ env: { ...env, NODE_OPTIONS: '--max-old-space-size=256' } });
    const [{ url }, { destination, expectWhole }] = [await serveFile(1024), await makeDestination()];
    expect(await own.drayage.run('httpToObject', { url, destination })).toMatchObject({ bytes: 1024 * MB });
    await expectWhole(1024);
    const status = await readFile(`/proc/${own.worker.pid}/status`, 'utf8');
    expect(/VmHWM:\s+(\d+)/.exec(status)[1] / 1024).toBeLessThan(400);
  });

  test.for([true, false])('a cut download shows no partial object, and goes on (ranges: %s)', async (ranges) => {
    const { destination, isVisible, expectWhole } = await makeDestination();
    let wasVisible;
    const halfway = async () => ((wasVisible = await isVisible()), true);
    const { url, starts } = await serveFile(40, { ranges, halfway });
    await drayage.run('httpToObject', { url, destination });
    expect([wasVisible, starts.length, starts[1] > 0]).toEqual([false, 2, ranges]);
    await expectWhole(40);
  });

  test('after a kill, another worker resumes by Range from the stored parts', async () => {
    const [own, held] = [await deploy({ env }), gate()];
    const { url, starts } = await serveFile(128, { halfway: held.pass });
    const { destination, expectWhole } = await makeDestination();
    const run = await own.drayage.start('httpToObject', { url, destination });
    await held.reached;
    const heartbeat = async () => (await run.handle.describe()).raw.pendingActivities[0]?.heartbeatDetails;
    await eventually(async () => new TextDecoder().decode((await heartbeat())?.payloads[0].data)).toMatch('"parts"');
    await own.worker.kill();
    await own.startWorker();
    await run.result();
    expect(starts[1]).toBeGreaterThanOrEqual(8 * MB);
    await expectWhole(128);
  });

  test('a run that is terminated while its worker is dead leaves no open upload', async () => {
    const [own, held] = [await deploy({ env }), gate()];
    const { url } = await serveFile(128, { halfway: held.pass });
    const { destination, uploads, isVisible } = await makeDestination();
    const run = await own.drayage.start('httpToObject', { url, destination });
    await held.reached;
    await own.worker.kill();
    expect(await uploads()).toHaveLength(1);
    await run.handle.terminate();
    await own.startWorker();
    await eventually(uploads).toEqual([]);
    expect(await isVisible()).toBe(false);
  });

  test('Retry-After is waited out, and the secret reaches no history or log', async () => {
    const times = [];
    const baseUrl = await serve((request, response) => {
      const status = times.push(Date.now()) === 1 ? 429 : 401;
      response.writeHead(status, { 'retry-after': '3' }).end(`Refused ${request.url}`);
    });
    const api = { type: 'http', baseUrl, auth: { query: 'token', secret: { env: 'API_TOKEN' } } };
    const own = await deploy({ env: { ...env, API_TOKEN: 'zebra-42-zebra' }, config: { connections: { api } } });
    const { destination } = await makeDestination();
    const run = await own.drayage.start('httpToObject', { url: '/data', connection: 'api', destination });
    expect(await failureOf(run.result())).toMatchObject({ type: 'HttpError', message: expect.stringContaining('401') });
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(3000);
    expect((await historyText(own.drayage, run)) + own.worker.log).not.toContain('zebra');
  });
});
