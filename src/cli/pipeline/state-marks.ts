import type { TaskState } from '../../operations/pipelines.js';

/** How each state is drawn: a mark, a terminal's colour, and a fill for Mermaid. */
export const STATE_MARKS = {
  pending: { mark: '○', colour: 'gray', fill: '#ffffff' },
  running: { mark: '▶', colour: 'cyan', fill: '#b3e5fc' },
  succeeded: { mark: '✓', colour: 'green', fill: '#c8e6c9' },
  failed: { mark: '✗', colour: 'red', fill: '#ffcdd2' },
  upstream_failed: { mark: '!', colour: 'yellow', fill: '#ffe0b2' },
  skipped: { mark: '-', colour: 'gray', fill: '#eeeeee' },
  cancelled: { mark: '■', colour: 'magenta', fill: '#e1bee7' },
} as const satisfies Record<TaskState, object>;
