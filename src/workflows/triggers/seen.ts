import { ID_LENGTH } from '../../pipelines/triggers/protocol.js';

/** They must fit in the input of the next run, beside a batch. */
const MOST_REMEMBERED = 100_000;
const MOST_IN_A_GROUP = 2000;
const GROUPS_IN_A_WINDOW = 100;

/** Ids that came at about the same time, written end to end. */
export interface SeenGroup {
  from: number;
  to: number;
  ids: string;
}

function* idsOf({ ids }: SeenGroup): Iterable<string> {
  for (let at = 0; at < ids.length; at += ID_LENGTH) yield ids.slice(at, at + ID_LENGTH);
}

/** The ids of the objects that came lately. It forgets a group at a time, the oldest first. */
export class Seen {
  private readonly ids = new Set<string>();

  constructor(readonly groups: SeenGroup[]) {
    for (const group of groups) for (const id of idsOf(group)) this.ids.add(id);
  }

  /** False if it is known already. */
  add(id: string, now: number, windowMs: number): boolean {
    this.forget(now - windowMs);
    if (this.ids.has(id)) return false;
    this.ids.add(id);
    const last = this.groups.at(-1);
    const fits =
      last && now - last.from <= windowMs / GROUPS_IN_A_WINDOW && last.ids.length < MOST_IN_A_GROUP * ID_LENGTH;
    if (fits) [last.ids, last.to] = [last.ids + id, now];
    else this.groups.push({ from: now, to: now, ids: id });
    return true;
  }

  private forget(before: number): void {
    for (let oldest = this.groups[0]; oldest; oldest = this.groups[0]) {
      if (oldest.to >= before && this.ids.size - oldest.ids.length / ID_LENGTH < MOST_REMEMBERED) return;
      for (const id of idsOf(oldest)) this.ids.delete(id);
      this.groups.shift();
    }
  }
}
