import { setCurrentDetails } from '@temporalio/workflow';
import { escapeMarkdown } from '../../operations/protocol.js';

/** Shows what the workflow is doing, in the Temporal UI's metadata tab. */
export function showDetails(text: string): void {
  setCurrentDetails(escapeMarkdown(text));
}
