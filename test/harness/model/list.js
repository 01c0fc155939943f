/** A list as a plain array, and the pages that the API must give for it. */
export class ModelList {
  /** {position, id}, oldest first. */
  entries = [];
  next = 2;

  has(id) {
    return this.entries.some((entry) => entry.id === id);
  }

  add(id) {
    if (!this.has(id)) this.entries.push({ position: this.next++, id });
  }

  remove(id) {
    this.entries = this.entries.filter((entry) => entry.id !== id);
  }

  /** Newest first, as strings. */
  get ids() {
    return this.entries.map(({ id }) => String(id)).reverse();
  }

  /** {entries, next, previous}. The cursors of an empty page are checked by following them. */
  page(cursor, count, oldestFirst = false) {
    const shown = oldestFirst ? this.entries : this.entries.toReversed();
    const distance = ({ position }) => (position - Math.abs(cursor)) * (oldestFirst ? 1 : -1);
    let entries = [];
    if (cursor === -1) entries = shown.slice(0, count);
    else if (cursor > 0) entries = shown.filter((entry) => distance(entry) > 0).slice(0, count);
    else if (cursor < 0) entries = shown.filter((entry) => distance(entry) < 0).slice(-count);
    if (entries.length === 0) return { entries };
    return {
      entries,
      next: entries.at(-1) === shown.at(-1) ? 0 : entries.at(-1).position,
      previous: entries[0] === shown[0] ? 0 : -entries[0].position,
    };
  }

  /** What differs between a JSON page with string ids and the model's; undefined if nothing. */
  fault(body, cursor, count, oldestFirst) {
    const { entries, next, previous } = this.page(cursor, count, oldestFirst);
    const expected = {
      ids: entries.map(({ id }) => String(id)),
      next_cursor: next ?? body.next_cursor,
      next_cursor_str: String(next ?? body.next_cursor),
      previous_cursor: previous ?? body.previous_cursor,
      previous_cursor_str: String(previous ?? body.previous_cursor),
      total_count: this.entries.length,
    };
    if (JSON.stringify(body) === JSON.stringify(expected)) return undefined;
    return { cursor, count, oldestFirst, expected, body };
  }
}
