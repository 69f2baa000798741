import pMap from 'p-map';

/** Like `pMap`, but after a failure it waits for the calls in flight, so that no write races the cleanup. */
export async function mapSettling<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  concurrency: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const running = new Set<Promise<Result>>();
  const tracked = (item: Item): Promise<Result> => {
    const call = work(item).finally(() => running.delete(call));
    running.add(call);
    return call;
  };
  try {
    return await pMap(items, tracked, { concurrency });
  } finally {
    await Promise.allSettled(running);
  }
}
