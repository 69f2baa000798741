// V8's settings for a process that is nothing but a worker. It imports nothing of ours, so that it can be loaded first.
import { setFlagsFromString } from 'node:v8';

/** Modules that are being loaded all survive, which would grow the young generation to its largest before any work. */
export function tuneHeapForStart(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  // Only threads that start later take this: it caps the one that runs workflows.
  setFlagsFromString('--max-semi-space-size=8');
}

export function tuneHeapForWork(): void {
  setFlagsFromString('--semi-space-growth-factor=2');
  // With memory to spare, V8 lets the heap grow fourfold between collections. A worker's is mostly garbage.
  setFlagsFromString('--heap-growing-percent=80');
  // Otherwise every 64 MB of network buffers costs a full collection, which is a sixth of a large transfer's work.
  setFlagsFromString('--external-memory-accounted-in-global-limit');
}
