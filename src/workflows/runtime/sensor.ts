import { workflowInfo } from '@temporalio/workflow';
import { toMs } from '../../operations/duration.js';
import { failure } from './failure.js';
import type { Pace } from './poll.js';

interface SensorTiming {
  checkEvery: string;
  timeout: string;
  softTimeout: boolean;
}

/** A sensor's deadline counts from the start of its run, whether or not a worker was there. */
export function sensorPace({ checkEvery, timeout }: SensorTiming): Pace {
  return { checkEveryMs: toMs(checkEvery), deadline: workflowInfo().startTime.getTime() + toMs(timeout) };
}

/** Fails a sensor that has timed out, unless its timeout is soft. */
export function failUnlessSoft({ timeout, softTimeout }: SensorTiming, situation: string): void {
  if (!softTimeout) throw failure('Timeout', `Gave up after ${timeout}: ${situation}.`);
}
