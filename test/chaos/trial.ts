// One run under faults, and the checks from outside that hold for every operation.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { DrayageError } from '../../src/client.js';
import { permissionsOf } from '../../src/operations/permissions.js';
import { listKeys, s3, tablesLike } from '../support/aws.js';
import { iamActions } from './iam.js';
import { refusalEchoing, serviceFaults } from './service-faults.js';

/** The server may be restarting at any moment. */
export async function persistently(call) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (error instanceof DrayageError || attempt > 100) throw error;
      await sleep(500);
    }
  }
}

async function leftoversOf(name) {
  const missing = (error) => (error.name === 'NoSuchBucket' ? [] : Promise.reject(error));
  const uploads = await s3.listMultipartUploads({ Bucket: name }).then(({ Uploads = [] }) => Uploads, missing);
  const staged = (await listKeys(name, '.drayage/').catch(missing)).filter(
    (key) => !key.startsWith('.drayage/rejects/'),
  );
  // If the reply to its creation is lost, an upload stays empty, and nothing proves whose it is.
  const parts = await Promise.all(uploads.map(({ Key, UploadId }) => s3.listParts({ Bucket: name, Key, UploadId })));
  const billed = parts.filter(({ Parts }) => Parts?.length).map(({ Key }) => `upload of ${Key}`);
  return [...(await tablesLike(`tmp_${name}`)), ...staged, ...billed];
}

/** Runs to its end, and returns the function that checks it once its janitors are done. */
export async function runTrial({ name, operation, scenario, ending, random }, { world, fleet, count }) {
  const { drayage } = fleet;
  const {
    input,
    completed,
    stopped,
    uses = [operation],
  } = await scenario({ ...world.forRun(name), random, ending, watch: (rule) => world.watch(name, rule) });
  const used = new Set();
  const faults = serviceFaults(random, count);
  let callsBeforeEnding = ending ? random.between(1, random.pick([2, 6, 14])) : Infinity;
  world.watch(name, async (call) => {
    for (const action of iamActions(call)) used.add(action);
    // The call is held meanwhile, so the ending strikes while it is in flight.
    if (--callsBeforeEnding === 0) {
      if (ending === 'refusal') return count(ending) && refusalEchoing(call);

      const handle = drayage.temporal.workflow.getHandle(name);
      await handle[ending]().then(
        () => count(ending),
        () => undefined,
      );
    }
    return faults(call);
  });

  await persistently(() => drayage.start(operation, input, { id: name }));
  const outcome = await persistently(() => drayage.getRun(name).result()).then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
  const { result, error } = outcome;
  count(error ? `ended ${error.type}` : 'ended well');

  return async () => {
    const expected = { cancel: 'Cancelled', terminate: 'Terminated' }[ending];
    if (error && ending !== 'refusal' && error.type !== expected) throw error;
    await vi.waitFor(async () => expect(await leftoversOf(name)).toEqual([]), { timeout: 3000, interval: 500 });
    await (error ? stopped?.(error) : completed(result));
    expect(await world.jobsStartedBy(name), 'remote jobs').toBeLessThanOrEqual(1);
    expect(
      [...used].filter((action) => !permissionsOf(uses, Object.keys(input)).includes(action)),
      'undeclared permissions',
    ).toEqual([]);
  };
}
