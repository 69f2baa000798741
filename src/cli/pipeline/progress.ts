import type { Progress } from '../../operations/protocol.js';

/** Lines that draw `progress.detail`. */
export function detailLines(_progress: Progress): string[] {
  return [];
}
