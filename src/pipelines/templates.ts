import {
  Context,
  Liquid,
  LiquidError,
  Output,
  RenderError,
  type Template,
  toValue,
  toValueSync,
  TypeGuards,
  UndefinedVariableError,
} from 'liquidjs';
import { LRUCache } from 'lru-cache';
import { DrayageError } from '../operations/errors.js';
import { shorten } from '../operations/protocol.js';
import { isValues, mapStrings, type Values } from './json.js';
import { templateFilters } from './template-filters.js';

const JINJA_HINT =
  "Templates are Liquid, which has no calls or arithmetic: write {{ ds | shift: -1, 'day' }}, {{ ts | date: '%Y/%m' }} or {{ n | plus: 1 }}";

/** Liquid would print nothing for null, and a list with its items run together. */
function asText(given: unknown): string {
  const value: unknown = toValue(given);
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (value == null) throw new Error('a value is null; give it one, or add `| default: ...`');
  throw new Error('a list or an object cannot be part of a text; add `| json` or `| join: ","`');
}

function createEngine(outputEscape?: typeof asText): Liquid {
  const engine = new Liquid({
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    ownPropertyOnly: true,
    locale: 'en-US',
    renderLimit: 5000,
    memoryLimit: 1e8,
    outputEscape,
  });
  // These read files.
  for (const tag of ['include', 'render', 'layout']) delete engine.tags[tag];
  for (const [name, filter] of Object.entries(templateFilters)) engine.registerFilter(name, filter);
  return engine;
}

/** Liquid gives every object a `size`, which would stand in for a missing param or field of that name. */
class StrictContext extends Context {
  constructor(scope: Values, liquid: Liquid) {
    // Tags such as `increment` write to the scope.
    super({ ...scope }, liquid.options, { sync: true }, { liquid });
  }

  override readProperty(object: Values, key: string): unknown {
    return key === 'size' && isValues(object) && !(key in object) ? undefined : super.readProperty(object, key);
  }
}

const [forValues, forText] = [createEngine(), createEngine(asText)];

/** A name that a template reads, and the field of it if that is written out, as `tasks` and `load`. */
export type Read = [root: string, field?: string | undefined];

interface Parsed {
  /** Set if the text is one `{{ }}` and nothing else. Its value then keeps its type. */
  whole?: Output | undefined;
  parts: Template[];
  reads: Read[];
}

const parsed = new LRUCache<string, Parsed>({ maxSize: 8_000_000, sizeCalculation: (_, text) => text.length + 200 });

function explaining<Result>(text: string, step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    const { message } = (error instanceof LiquidError && error.originalError) || (error as Error);
    const cause = message.replace(/, line:\d+, col:\d+$/, '').replace(/\.$/, '');
    const hint = /expected "\|"|range syntax|operator/.test(cause) ? ` ${JINJA_HINT}.` : '';
    const isRendering = error instanceof RenderError || error instanceof UndefinedVariableError;
    const shown = isRendering ? error.token.getText() : text;
    throw new DrayageError('TemplateError', `${cause}, in ${JSON.stringify(shorten(shown, 80))}.${hint}`);
  }
}

export function isTemplate(text: string): boolean {
  return /\{[{%]/.test(text);
}

/** Liquid would read `{{ ds -1 }}` as `{{ ds }}`. */
function hasStrayValue(part: Template): boolean {
  if (!(part instanceof Output)) return false;
  const { postfix } = part.value.initial;
  return postfix.length > 1 && !postfix.some((token) => TypeGuards.isOperatorToken(token));
}

function parse(text: string): Parsed {
  const known = parsed.get(text);
  if (known) return known;
  const template = explaining(text, (): Parsed => {
    const [first, ...rest] = forValues.parse(text);
    const parts = forText.parse(text);
    if (parts.some(hasStrayValue)) throw new Error('two values have no operator between them');
    const reads = forText.globalVariableSegmentsSync(parts, { partials: false }).map(([root, field]): Read => {
      return [String(root), Array.isArray(field) ? undefined : field?.toString()];
    });
    return { whole: first instanceof Output && rest.length === 0 ? first : undefined, parts, reads };
  });
  parsed.set(text, template);
  return template;
}

/** What the templates anywhere in a JSON value read. */
export function readsOf(value: unknown): Read[] {
  const reads: Read[] = [];
  mapStrings(value, (text) => isTemplate(text) && reads.push(...parse(text).reads));
  return reads;
}

export function renderText(text: string, scope: Values): unknown {
  if (!isTemplate(text)) return text;
  const { whole, parts } = parse(text);
  return explaining(text, () => {
    if (!whole) return forText.renderSync(parts, new StrictContext(scope, forText)) as string;
    const context = new StrictContext(scope, forValues);
    const value: unknown = toValue(toValueSync(whole.value.value(context, false) as Generator));
    if (value === undefined || Number.isNaN(value)) throw new Error('it has no value');
    return value;
  });
}

/** Renders every template in a JSON value. What a template gives is never rendered again. */
export function render<Value>(value: Value, scope: Values): Value {
  return mapStrings(value, (text) => renderText(text, scope)) as Value;
}
