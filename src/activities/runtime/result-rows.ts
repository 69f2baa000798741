/** The most bytes of rows that a query returns: half of what Temporal lets a result hold. */
export const MAX_ROW_BYTES = 2 ** 20;

/** A query can give two columns one name, and a row must keep both. */
export function distinctNames(given: string[]): string[] {
  const names = new Set<string>();
  for (const name of given) {
    let distinct = name;
    for (let number = 2; names.has(distinct); number++) distinct = `${name}_${number}`;
    names.add(distinct);
  }
  return [...names];
}
