import type { ListRef } from './list.js';

/** A map keyed by list. It builds no names, which would cost a bulk write dearly. */
export class ListMap<Value> {
  private readonly byKind = new Map<string, Map<bigint, Value>>();

  /** Each under its own list. Of several with the same list, the last stays. */
  static of<List extends ListRef>(lists: readonly List[]): ListMap<List> {
    const map = new ListMap<List>();
    for (const list of lists) map.set(list, list);
    return map;
  }

  get({ kind, owner }: ListRef): Value | undefined {
    return this.byKind.get(kind)?.get(owner);
  }

  set({ kind, owner }: ListRef, value: Value): void {
    const byOwner = this.byKind.get(kind);
    if (byOwner) byOwner.set(owner, value);
    else this.byKind.set(kind, new Map([[owner, value]]));
  }

  values(): Value[] {
    return [...this.byKind.values()].flatMap((byOwner) => [...byOwner.values()]);
  }
}
