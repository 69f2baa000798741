import { z } from 'zod';

/** A pipeline's `trigger`: what starts it besides its schedule. */
export const triggerSchema = z.strictObject({});

export type Trigger = z.output<typeof triggerSchema>;

/** What started a run. Templates read it as `event`, and it reaches SQL only as parameters. */
export const eventSchema = z.record(z.string(), z.unknown());

export type PipelineEvent = z.output<typeof eventSchema>;
