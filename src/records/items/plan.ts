import { DrayageError } from '../../operations/errors.js';
import type { ReaderOptions } from '../../operations/records.js';
import type { Step } from '../../operations/transforms.js';
import { declaredFields, type Field, plainField, type WantedColumn, wantedColumns } from '../fields.js';
import { MAX_KEY_BYTES } from '../limits.js';
import { excerpt, listOf } from '../problems.js';
import type { KeyAttribute, TableKeys } from '../types.js';

export interface ItemField extends Field {
  key?: {
    type: KeyAttribute['type'];
    maxBytes: number;
    /** Whether it is part of the table's own key, which no item may lack. */
    primary: boolean;
    /** Whether the key's type is all that was said of it. Text from CSV is then cast; a typed value must match. */
    implied: boolean;
  };
}

/** What to make of each row. */
export interface ItemPlan {
  /** Fields that are cast in SQL. The table's own keys come first. */
  scalars: ItemField[];
  /** Mapped fields that keep their own type, and JSON and set columns. */
  structures: Field[];
  /** Whether fields that are not named here become attributes too. */
  keepsOthers: boolean;
  wanted: WantedColumn[];
}

export const KEY_TYPE_NAMES = { S: 'string', N: 'number', B: 'binary' } as const;

export function isStructural({ kind }: Step): boolean {
  return kind === 'json' || kind === 'stringSet' || kind === 'numberSet';
}

function attributeType({ kind }: Step): string {
  if (/^(number|int|long|double|decimal)$/.test(kind)) return 'N';
  return kind === 'binary' ? 'B' : /^(boolean|json|stringSet|numberSet)$/.test(kind) ? kind : 'S';
}

export function casts({ steps }: Field): Step[] {
  return steps.filter(({ kind }) => kind !== 'default');
}

function keyField(field: Field, key: Omit<NonNullable<ItemField['key']>, 'implied'>): ItemField {
  const last = casts(field).at(-1);
  const cast: Step = { kind: KEY_TYPE_NAMES[key.type] };
  const stillText = !last || /^(trim|lowercase|uppercase)$/.test(last.kind);
  if (!stillText && attributeType(last) !== key.type) {
    throw new DrayageError(
      'InvalidInput',
      `${excerpt(field.name)} is a key of type ${key.type} (${cast.kind}), but \`columns\` or \`mapping\` makes it ${last.kind}.`,
    );
  }
  return { ...field, steps: stillText ? [...field.steps, cast] : field.steps, key: { ...key, implied: !last } };
}

export function planItems(options: ReaderOptions, keys?: TableKeys): ItemPlan {
  const declared = declaredFields(options);
  const roles = [
    ...(keys ? [{ ...keys.partitionKey, role: 'partition' as const, primary: true }] : []),
    ...(keys?.sortKey ? [{ ...keys.sortKey, role: 'sort' as const, primary: true }] : []),
    ...(keys?.indexKeys ?? []).map((key) => ({ ...key, primary: false })),
  ];
  const keyFields = new Map<string, ItemField>();
  for (const { name, type, primary } of roles) {
    const field = declared.find((other) => other.name === name) ?? (options.mapping ? undefined : plainField(name));
    if (!field && primary) {
      const names = listOf(declared.map((other) => other.name));
      throw new DrayageError(
        'MissingKeyColumn',
        `\`mapping\` makes no key column ${excerpt(name)}. It makes ${names}.`,
      );
    }
    const maxBytes = Math.min(...roles.filter((other) => other.name === name).map(({ role }) => MAX_KEY_BYTES[role]));
    if (field && !keyFields.has(name)) keyFields.set(name, keyField(field, { type, maxBytes, primary }));
  }

  const others = declared.filter(({ name }) => !keyFields.has(name));
  const mixed = others.find((field) => casts(field).length > 1 && field.steps.some(isStructural));
  if (mixed)
    throw new DrayageError('InvalidInput', `${excerpt(mixed.name)} is JSON or a set, so its only rule can be default.`);
  const isScalar = (field: Field): boolean => casts(field).some((step) => !isStructural(step));
  const wantedKeys = options.mapping
    ? []
    : roles.map(({ name, primary }) => ({ name, required: primary, why: 'key' as const }));
  return {
    scalars: [...keyFields.values(), ...others.filter(isScalar)],
    structures: others.filter((field) => !isScalar(field)),
    keepsOthers: !options.mapping,
    wanted: [...wantedKeys, ...wantedColumns(options)],
  };
}
