import { Option } from 'commander';
import { type InputField, inputFields } from '../operations/describe.js';
import type { Operation } from '../operations/define.js';
import { DrayageError } from '../operations/errors.js';
import { parseYaml } from '../operations/yaml.js';
import { readDataFile } from '../connections/config.js';

function parseValue({ name, types }: InputField, text: string): unknown {
  if (!types.has('string')) return parseYaml(text, `--${name}`);
  const opensStructure = (types.has('array') && text.startsWith('[')) || (types.has('object') && text.startsWith('{'));
  if (opensStructure) return parseYaml(text, `--${name}`);
  return types.has('boolean') && /^(true|false)$/.test(text) ? text === 'true' : text;
}

/** A list is given as JSON, or by repeating its flag. */
function collect(field: InputField, text: string, earlier: unknown): unknown {
  const { types, itemTypes } = field;
  if (!types.has('array')) return parseValue(field, text);
  const value = parseValue({ ...field, types: new Set([...types, ...itemTypes]) }, text);
  return earlier === undefined && types.size > 1 ? value : [earlier ?? [], value].flat();
}

function flagsOf(field: InputField): Option[] {
  const { name, types, description, required, defaultValue } = field;
  const kebab = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const shown = JSON.stringify(defaultValue);
  const remark = required ? ' Required.' : shown && !['[]', '{}'].includes(shown) ? ` Default: ${shown}.` : '';
  const isSwitch = types.has('boolean');
  const flag = (spelling: string): Option => {
    const value = isSwitch ? `[${types.size > 1 ? 'value' : 'true|false'}]` : '<value>';
    return new Option(`--${spelling} ${value}`, description + remark).argParser((text, earlier) => {
      return collect(field, text, earlier);
    });
  };
  // The field's own name works too, so that what the reference says can be typed as it stands.
  return [
    flag(kebab),
    ...(kebab === name ? [] : [flag(name).hideHelp()]),
    ...(isSwitch ? [new Option(`--no-${kebab}`).hideHelp()] : []),
  ];
}

export function fieldFlags(operation: Operation): Option[] {
  return inputFields(operation).flatMap(flagsOf);
}

/** `--input`, as JSON or a file, with the fields that have flags of their own laid over it. */
export async function readInput(operation: Operation, options: Record<string, unknown>): Promise<object> {
  const given = (options.input as string | undefined) ?? '{}';
  const base = given.trimStart().startsWith('{') ? parseYaml(given, '--input') : await readDataFile(given);
  if (typeof base !== 'object' || base === null || Array.isArray(base)) {
    throw new DrayageError('InvalidInput', `${given} must hold one object of fields, as JSON or YAML.`);
  }
  const flagged = inputFields(operation).filter(({ name }) => options[name] !== undefined);
  return { ...base, ...Object.fromEntries(flagged.map(({ name }) => [name, options[name]])) };
}
