interface Meter {
  createCounter(
    name: string,
    unit?: string,
    description?: string,
  ): { add(value: number, tags?: Record<string, string>): void };
}

/** Each counter, and the fields of a result that feed it. */
const COUNTERS = {
  drayage_items: ['itemsWritten', 'rowsWritten'],
  drayage_bytes: ['bytes'],
  drayage_rejects: ['rejected'],
};

/** Adds what an operation has moved to the worker's metrics. What a sensor or a listing saw was not moved. */
export function countResult(meter: Meter, operation: string, result: unknown): void {
  if (/^(wait|list)/.test(operation)) return;
  for (const [counter, fields] of Object.entries(COUNTERS)) {
    for (const field of fields) {
      const amount = (result as Record<string, unknown> | undefined)?.[field];
      if (typeof amount === 'number') meter.createCounter(counter).add(amount, { operation });
    }
  }
}
