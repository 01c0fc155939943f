import type { Write } from '../writes/write.js';
import type { ListRef } from '../../store/lists/list.js';

interface ListEdit {
  changed: number;
  total: number;
}

/** Adds ids to an application's list, the last one newest, or removes them. */
export function editIdList(
  list: ListRef,
  action: 'add' | 'remove',
  ids: readonly bigint[],
): Write<ListEdit> {
  return {
    probes: ids.map((id) => ({ ...list, id })),
    apply({ drafts }) {
      const draft = drafts.list(list);
      const now = Date.now();
      const changed = ids.filter((id) =>
        action === 'add' ? draft.add(id, now) : draft.remove(id),
      );
      for (const id of changed) {
        drafts.record([`idlist_${action}`, list.kind, String(list.owner), String(id)]);
      }
      return { changed: changed.length, total: draft.summary.count };
    },
  };
}
