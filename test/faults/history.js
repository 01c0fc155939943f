/** Outlasts any read. */
const KEPT_MS = 60_000;

/**
 * What was written and read, and when. A write is {start, end}, and ends at its acknowledgement.
 * A subject, such as `friends/3` or `posts/3`, is its entries, oldest first: {id, position, added,
 * removed}, the last two being writes. A post may also be `imported`, a `repostOf` {author, id},
 * or in a `channel`, and then perhaps there `only`. A subject must get one addition at a time.
 */
export class History {
  #subjects = new Map();
  #open = new Set();
  #reads = [];
  #claimed = new Set();

  constructor(now = () => performance.now()) {
    this.now = now;
  }

  entries = (name) => this.#subject(name).entries;

  named = (prefix) => [...this.#subjects.keys()].filter((name) => name.startsWith(prefix));

  /** The entries that are surely there, and that no write is removing. */
  live = (name) =>
    this.entries(name).filter(({ added, removed }) => added.end < Infinity && !removed);

  isGrowing = (name) => this.entries(name).at(-1)?.added.end === Infinity;

  begin() {
    const write = { start: this.now(), end: Infinity };
    this.#open.add(write);
    return write;
  }

  add(write, name, id) {
    const subject = this.#subject(name);
    const entry = { id, position: subject.next++, added: write };
    subject.entries.push(entry);
    return entry;
  }

  remove(write, entry) {
    entry.removed = write;
  }

  acknowledge(write) {
    write.end = this.now();
    this.#open.delete(write);
  }

  /** One write, which adds each [subject, id] and removes entries. `send` gets the new entries. */
  async record(additions, removals, send) {
    const write = this.begin();
    for (const entry of removals) this.remove(write, entry);
    await send(additions.map(([name, id]) => this.add(write, name, id)));
    this.acknowledge(write);
  }

  /** Leaves `work` undone if other work under one of the names is under way. */
  async alone(names, work) {
    if (names.some((name) => this.#claimed.has(name))) return;
    for (const name of names) this.#claimed.add(name);
    await work();
    for (const name of names) this.#claimed.delete(name);
  }

  noteRead(read) {
    this.#reads.push(read);
  }

  /** Hands over the reads that overlap no open write: a post's id is known only at its end. */
  takeReads() {
    const limit = Math.min(...[...this.#open].map(({ start }) => start));
    const ready = this.#reads.filter(({ end }) => end < limit);
    this.#reads = this.#reads.filter(({ end }) => end >= limit);
    return ready;
  }

  forgetThePast() {
    const horizon = (this.#reads[0]?.start ?? this.now()) - KEPT_MS;
    for (const subject of this.#subjects.values()) {
      subject.entries = subject.entries.filter(({ removed }) => !(removed?.end < horizon));
    }
  }

  #subject(name) {
    if (!this.#subjects.has(name)) this.#subjects.set(name, { entries: [], next: 2 });
    return this.#subjects.get(name);
  }
}
