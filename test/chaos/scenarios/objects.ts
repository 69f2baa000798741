import { expect } from 'vitest';
import { listKeys, readText, s3 } from '../../support/aws.js';

const FILES = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`in/${at} é+.csv`, `id,v\n${at},A\n`]));
const LARGE = 'seven b'.repeat(2 ** 20);

const contentsOf = async (name, prefix) =>
  Object.fromEntries(
    await Promise.all(
      (await listKeys(name, prefix)).map(async (key) => [key.replace(prefix, 'in/'), await readText(name, key)]),
    ),
  );
const bucketExists = (Bucket) =>
  s3.headBucket({ Bucket }).then(
    () => true,
    () => false,
  );
const tagsOf = async (Bucket) =>
  (await s3.getBucketTagging({ Bucket }).catch(() => ({ TagSet: [] }))).TagSet.map(({ Key }) => Key).sort(
    (left, right) => left.localeCompare(right),
  );

/** The object `out` is there whole, or after a stop perhaps not at all. */
function writes(name, text, input) {
  const isWhole = async () => expect((await readText(name, 'out')) === text).toBe(true);
  return {
    input: { destination: `s3://${name}/out`, connection: name, ...input },
    completed: isWhole,
    stopped: async () => (await listKeys(name, 'out')).length === 0 || isWhole(),
  };
}

async function tagged({ name, bucket }) {
  await bucket();
  await s3.putBucketTagging({ Bucket: name, Tagging: { TagSet: [{ Key: 'old', Value: '1' }] } });
  return { bucket: name, connection: name };
}

const reads =
  (input, expected) =>
  async ({ name, bucket }) => ({
    input: { ...input(await bucket(FILES)), connection: name },
    completed: (result) => expect(result).toMatchObject(expected),
  });

export const objectScenarios = {
  waitForStablePrefix: reads(
    (url) => ({ prefix: `${url}in/`, quietFor: '2s', checkEvery: '500ms', allowDelete: false }),
    { objectCount: 12 },
  ),
  waitForKeys: reads((url) => ({ keys: [`${url}in/*.csv`], mode: 'glob', minCount: 12 }), { objectCount: 12 }),
  readObject: reads((url) => ({ source: `${url}in/1 é+.csv` }), { text: 'id,v\n1,A\n' }),
  listObjects: reads((url) => ({ prefix: `${url}in/`, manifest: `${url}manifest.jsonl` }), { objectCount: 12 }),
  listPrefixes: reads((url) => ({ prefix: url }), { prefixCount: 1 }),

  createBucket: ({ name }) => ({
    input: { bucket: name, connection: name },
    completed: async () => expect(await bucketExists(name)).toBe(true),
  }),
  async deleteBucket({ name, bucket }) {
    await bucket(FILES);
    return {
      input: { bucket: name, force: true, connection: name },
      completed: async () => expect(await bucketExists(name)).toBe(false),
    };
  },
  getBucketTags: async (world) => ({
    input: await tagged(world),
    completed: ({ tags }) => expect(tags).toEqual({ old: '1' }),
  }),
  putBucketTags: async (world) => ({
    input: { ...(await tagged(world)), tags: { new: '2' } },
    completed: async () => expect(await tagsOf(world.name)).toEqual(['new', 'old']),
  }),
  deleteBucketTags: async (world) => ({
    input: await tagged(world),
    completed: async () => expect(await tagsOf(world.name)).toEqual([]),
  }),

  createObject: async ({ name, bucket }) => (await bucket()) && writes(name, 'café', { text: 'café' }),
  copyObject: async ({ name, bucket }) =>
    writes(name, LARGE, { source: `${await bucket({ large: LARGE })}large`, multipartAbove: 5 * 2 ** 20 }),
  transformObject: async ({ name, bucket }) =>
    writes(name, 'A', { source: `${await bucket({ a: 'A' })}a`, program: 'copy' }),
  async httpToObject({ name, bucket, web }) {
    await bucket();
    return writes(name, LARGE.repeat(3), { url: web(LARGE.repeat(3)), connection: 'web', destinationConnection: name });
  },
  runProgram: () => ({
    input: { program: 'secretive', retry: true },
    completed: ({ output }) => expect(output).toContain('[secret]'),
  }),

  copyPrefix: async ({ name, bucket }) => ({
    input: { source: `${await bucket(FILES)}in/`, destination: `s3://${name}/out/`, connection: name },
    completed: async ({ objectCount }) => expect([objectCount, await contentsOf(name, 'out/')]).toEqual([12, FILES]),
    stopped: async () => expect(FILES).toMatchObject(await contentsOf(name, 'out/')),
  }),
  deleteObjects: async ({ name, bucket }) => ({
    input: { prefix: `${await bucket({ ...FILES, kept: 'x' })}in/`, connection: name },
    completed: async ({ objectCount }) => expect([objectCount, await listKeys(name)]).toEqual([12, ['kept']]),
    stopped: async () => expect(await listKeys(name)).toContain('kept'),
  }),

  async mapFiles({ name, bucket }) {
    const url = await bucket(FILES);
    const config = { mapping_rules: [{ source_field: 'id', transform: 'cast_int' }], target_format: 'jsonl' };
    const ids = async () => {
      const parts = Object.entries(await contentsOf(name, 'out/')).filter(([key]) => key.endsWith('.jsonl'));
      return parts
        .flatMap(([, text]) => text.trim().split('\n'))
        .map((line) => JSON.parse(line).id)
        .sort((left, right) => left - right);
    };
    const all = Array.from({ length: 12 }, (_, at) => at);
    return {
      input: { source: `${url}in/`, destination: `${url}out/`, config, connection: name },
      completed: async ({ rowsWritten }) => expect([rowsWritten, await ids()]).toEqual([12, all]),
      stopped: async () => expect([[], all]).toContainEqual(await ids()),
    };
  },
};
