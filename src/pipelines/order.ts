/** From each task to the tasks that run before it. */
export type Parents = Map<string, string[]>;

export function parentsOf(tasks: Record<string, { after?: string[] | undefined }>): Parents {
  return new Map(Object.entries(tasks).map(([name, { after }]) => [name, [...new Set(after)]]));
}

/** Every task after its parents, and otherwise as written; or a cycle, each task of which waits for the next. */
export function sortTasks(parents: Parents): { order: string[] } | { cycle: string[] } {
  const done = new Set<string>();
  for (const root of parents.keys()) {
    // A stack of our own, as a chain can be longer than the call stack is deep.
    const path = [{ name: root, next: 0 }];
    const onPath = new Set([root]);
    for (let step = path.at(-1); step && !done.has(root); step = path.at(-1)) {
      const parent = parents.get(step.name)?.[step.next++];
      if (parent === undefined) {
        done.add(step.name);
        onPath.delete(step.name);
        path.pop();
      } else if (onPath.has(parent)) {
        const names = path.map(({ name }) => name);
        return { cycle: [...names.slice(names.indexOf(parent)), parent] };
      } else if (!done.has(parent) && parents.has(parent)) {
        path.push({ name: parent, next: 0 });
        onPath.add(parent);
      }
    }
  }
  return { order: [...done] };
}

/** For a pipeline that has passed its checks. */
export function inOrder(parents: Parents): string[] {
  const sorted = sortTasks(parents);
  return 'order' in sorted ? sorted.order : [];
}

/** Answers whether one task runs before another, directly or through others. `order` is from `sortTasks`. */
export function precedence(parents: Parents, order: string[]): (earlier: string, later: string) => boolean {
  const bits = new Map(order.map((name, at) => [name, 1n << BigInt(at)]));
  const before = new Map<string, bigint>();
  for (const name of order) {
    const own = parents.get(name) ?? [];
    before.set(
      name,
      own.reduce((all, parent) => all | (bits.get(parent) ?? 0n) | (before.get(parent) ?? 0n), 0n),
    );
  }
  return (earlier, later) => ((before.get(later) ?? 0n) & (bits.get(earlier) ?? 0n)) !== 0n;
}
