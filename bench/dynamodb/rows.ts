export const COLUMNS = ['id', 'name', 'email', 'city', 'country', 'price', 'quantity', 'signup'];
export const NUMBER_COLUMNS = ['price', 'quantity'];

export function cellsOf(row: number): string[] {
  const day = String((row % 28) + 1).padStart(2, '0');
  const price = `${row % 1000}.${(row % 9) + 1}`;
  return [
    `${row}`,
    `Customer ${row}`,
    `user${row}@example.com`,
    `City ${row % 5000}`,
    'SE',
    price,
    `${row % 97}`,
    `2024-03-${day}`,
  ];
}

export function itemOf(cells: string[]): Record<string, { S: string } | { N: string }> {
  return Object.fromEntries(
    COLUMNS.map((name, at) => [name, NUMBER_COLUMNS.includes(name) ? { N: cells[at] ?? '' } : { S: cells[at] ?? '' }]),
  );
}

export function* csvChunks(rows: number): Iterable<string> {
  yield `${COLUMNS.join(',')}\n`;
  for (let from = 0; from < rows; from += 10_000) {
    yield Array.from({ length: Math.min(10_000, rows - from) }, (_, at) => `${cellsOf(from + at).join(',')}\n`).join(
      '',
    );
  }
}
