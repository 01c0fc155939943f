import type { PostEvent } from '../../store/log/log.js';
import type { Author } from './authors.js';

/** A pulled source is pushed again only well below the threshold, since that rebuilds inboxes. */
const PUSH_AGAIN_SHARE = 0.9;

/** The authors and channels whose timelines a transaction may change, with its edits to them. */
export class Sources {
  readonly changed = new Set<Author>();
  readonly changedModes: Author[] = [];
  private readonly byId = new Map<bigint, Author>();
  private readonly rebuilt = new Set<string>();

  constructor(
    private readonly pullAbove: number | undefined,
    private readonly events: PostEvent[],
    private readonly drawId: () => bigint,
  ) {}

  learn(sources: ReadonlyMap<bigint, Author>): void {
    for (const [id, source] of sources) if (!this.byId.has(id)) this.byId.set(id, source);
  }

  find = (id: bigint): Author | undefined => this.byId.get(id);

  /** Goes before the id of a new post is drawn, since a change of mode draws one. */
  edit(id: bigint): Author {
    const source = this.byId.get(id);
    if (!source) throw new Error(`Source ${id} was not loaded`);
    if (!this.changed.has(source)) {
      this.changed.add(source);
      source.version++;
      this.chooseMode(source);
    }
    return source;
  }

  /** Has its outbox read again, and unless `push` is false the inboxes that it is pushed to. */
  rebuild({ id, pulledSince }: Author, push = pulledSince === undefined): void {
    if (this.rebuilt.size === this.rebuilt.add(`${id} ${push}`).size) return;
    this.events.push({ type: 'rebuild', author: String(id), id: '0', flags: 0, push });
  }

  /** The mode matters only when a source changes, so that is when it is chosen. */
  private chooseMode(source: Author): void {
    if (this.pullAbove === undefined) return;
    if (source.pulledSince === undefined) {
      if (source.followers <= this.pullAbove) return;
      source.pulledSince = this.drawId();
      const id = String(source.pulledSince);
      this.events.push({ type: 'pull', author: String(source.id), id, flags: 0, push: true });
    } else {
      if (source.followers > this.pullAbove * PUSH_AGAIN_SHARE) return;
      source.pulledSince = undefined;
      this.rebuild(source);
    }
    this.changedModes.push(source);
  }
}
