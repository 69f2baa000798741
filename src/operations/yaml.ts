import { isSafeNumber } from 'lossless-json';
import { type Document, LineCounter, parseDocument, visit } from 'yaml';
import { DrayageError } from './errors.js';

/**
 * Parses YAML, and so JSON. A number that would not survive as one (`007`, twenty digits) stays text.
 * Errors give the line but never quote it, as it may hold a secret.
 */
export function parseYamlDocument(text: string, subject: string, lineCounter = new LineCounter()): Document {
  const document = parseDocument(text.replace(/\r(?!\n)/g, '\n'), { lineCounter, prettyErrors: false, merge: true });
  const [error] = document.errors;
  if (error) {
    const { line, col } = lineCounter.linePos(error.pos[0]);
    const where = `line ${line}, column ${col}`;
    const invisible = text.slice(...(error.pos as [number, number])).includes('\u00a0');
    const reason = invisible ? 'a no-break space stands where a plain one must.' : error.message;
    throw new DrayageError('InvalidInput', `${subject} is not valid JSON or YAML (${where}): ${reason}`);
  }
  visit(document, {
    Scalar(_, node) {
      const { value, source = '' } = node;
      if (typeof value === 'number' && (/^[-+]?0\w/.test(source) || !isSafeNumber(source))) node.value = source;
    },
  });
  return document;
}

export function parseYaml(text: string, subject: string): unknown {
  return parseYamlDocument(text, subject).toJS();
}
