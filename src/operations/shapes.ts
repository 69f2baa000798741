/** What a column of JSON values or exact numbers was seen to hold. */
export interface Shape {
  strings: boolean;
  booleans: boolean;
  numbers: boolean;
  nested: boolean;
  wholeDigits: number;
  decimalPlaces: number;
}

/** One for each column, and null where the column's type is known already. */
export type Shapes = (Shape | null)[];

function merge(a: Shape | null | undefined, b: Shape | null | undefined): Shape | null {
  if (!a || !b) return a ?? b ?? null;
  return {
    strings: a.strings || b.strings,
    booleans: a.booleans || b.booleans,
    numbers: a.numbers || b.numbers,
    nested: a.nested || b.nested,
    wholeDigits: Math.max(a.wholeDigits, b.wholeDigits),
    decimalPlaces: Math.max(a.decimalPlaces, b.decimalPlaces),
  };
}

export function mergeShapes(surveys: Shapes[]): Shapes {
  return surveys.reduce((all, next) => next.map((shape, index) => merge(all[index], shape)), []);
}
