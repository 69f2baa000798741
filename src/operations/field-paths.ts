export const EVERY_ELEMENT = Symbol('[*]');

/** A field's name, a position in a list, or every element of a list. */
export type PathStep = string | number | typeof EVERY_ELEMENT;

const STEP = /\.([^.[\]]+)|\[(\d+)\]|\[(\*)\]|\['([^']*)'\]|\["([^"]*)"\]/gy;

/** Reads `$.a.b[0]['c d'][*]`, with or without the `$`. Gives undefined for anything else, such as a filter. */
export function parsePath(text: string): PathStep[] | undefined {
  const steps = /^\$($|[.[])/.test(text) ? text.slice(1) : text.startsWith('[') ? text : `.${text}`;
  const matches = [...steps.matchAll(STEP)];
  if (matches.map(([whole]) => whole).join('') !== steps) return undefined;
  return matches.map(([, name, position, star, singleQuoted, doubleQuoted]) => {
    if (star || name === '*') return EVERY_ELEMENT;
    return position ? Number(position) : (name ?? singleQuoted ?? doubleQuoted ?? '');
  });
}
