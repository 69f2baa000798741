import { workflowInfo } from '@temporalio/workflow';
import type { KeysCheck, KeysFound } from '../../activities/s3/check-keys.js';
import type { Checked } from '../../operations/catalogue.js';
import { call, PATIENT } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { definePoll } from '../runtime/poll.js';
import { failUnlessSoft, sensorPace } from '../runtime/sensor.js';

function checkOf(input: Checked<'waitForKeys'>): KeysCheck {
  const { workflowId, runId, startTime } = workflowInfo();
  return { input, run: { workflowId, runId, startedAt: startTime.toISOString() } };
}

const watchKeys = definePoll<{ check: KeysCheck; found?: KeysFound }>('keys', async ({ check }) => {
  const found = await call('checkKeys', check, 'Look for the keys', PATIENT);
  const { met: done, patterns: total, waitingFor: note } = found;
  return {
    state: { check, found },
    done: done === total,
    progress: { phase: 'Waiting', done, total, unit: 'keys', note },
  };
});

export const waitForKeys = defineWorkflow('waitForKeys', {
  async plan(input) {
    const { waitingFor, objectCount } = await call('checkKeys', checkOf(input), 'Look for the keys');
    return { steps: [waitingFor ? `Wait: ${waitingFor}` : 'Return at once: every key is there'], objectCount };
  },

  async run(input, run) {
    const { state, timedOut } = await watchKeys(run, { check: checkOf(input) }, sensorPace(input));
    const { matches = [], objectCount = 0, waitingFor = '' } = state.found ?? {};
    if (timedOut) failUnlessSoft(input, waitingFor);
    const truncated = matches.length < objectCount;
    if (truncated)
      run.warn(`Only ${matches.length} of the ${objectCount} matches fit in the result. listObjects gives them all.`);
    return { matches, objectCount, truncated, timedOut };
  },
});
