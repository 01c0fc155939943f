// Whole pages as the module makes them, from the same cards. Reading one fills what it lacks.
import { addon, type Frame, type RenderedPage, type TimelineQuery } from '../../base/addon.js';
import type { Post } from '../../social/posts/post.js';
import type { Tallies } from '../../social/reactions/tallies.js';
import { MOST_UNREAD } from '../../social/notifications/notifications.js';
import type { Sight } from '../../social/visibility/sight.js';
import type { Viewer } from '../../social/visibility/viewer.js';
import { itemsOf } from '../../store/ids/text.js';
import { Bit, CardKind, hasBit, idsIn, keysOf, live, partOf, wordOf } from './card.js';
import { deal, isWhole, type Dealt, type Get } from './deal.js';
import type { CardStore } from './store.js';
import { markedKinds } from './viewers.js';

type Style = { single?: boolean; tweetMode?: string; frame?: Frame };

export class Cards {
  private readonly kinds: Buffer;

  constructor(
    readonly store: CardStore,
    private readonly sight: Sight,
    private readonly tallies: Tallies,
  ) {
    this.kinds = itemsOf(tallies.reactions.slice(1));
  }

  get layout(): number {
    return this.store.source.layout;
  }

  /** Loads and filters: in order, less those that are gone or not for this viewer. */
  async statuses(ids: readonly bigint[], viewer: Viewer): Promise<Dealt[]> {
    return ids.length === 0 ? [] : this.sight.visible(viewer, await this.unfiltered(ids, viewer));
  }

  /** Whether or not the viewer may see them. */
  async unfiltered(ids: readonly bigint[], { user }: Viewer): Promise<Dealt[]> {
    const [dealt, [viewerCard]] = await Promise.all([
      deal(ids, this.get),
      this.store.get(CardKind.viewer, user === undefined ? [] : [user]),
    ]);
    const mended = dealt.every(isWhole)
      ? dealt
      : (await Promise.all(dealt.map(async (one) => (isWhole(one) ? one : this.mend(one))))).flat();
    for (const status of mended) status.viewer = viewerCard;
    return mended;
  }

  /** The viewer's. Undefined if the page reaches below those that the card has. */
  async mentions(query: TimelineQuery, viewer: Viewer): Promise<Dealt[] | undefined> {
    const { sinceId, maxId, without, count, oldest } = query;
    const [card] = await this.store.get(CardKind.mentions, [viewer.user as bigint]);
    const isCut = card && (wordOf(card, 0) as bigint) > sinceId;
    if (!card || (isCut && oldest)) return undefined;
    const flags = partOf(card, 1);
    const ids = [...idsIn(card, 0)].filter(
      (id, at) => id > sinceId && id <= maxId && !(flags.readUInt8(at) & without),
    );
    if (oldest) ids.reverse();
    const shown: Dealt[] = [];
    while (shown.length < count && ids.length > 0)
      shown.push(...(await this.statuses(ids.splice(0, count - shown.length), viewer.asRecipient)));
    if (shown.length < count && isCut) return undefined;
    return oldest ? shown.reverse() : shown;
  }

  /** Undefined where only SQL can tell. */
  async unread(owner: bigint): Promise<number | undefined> {
    const [card] = await this.store.get(CardKind.unread, [owner]);
    if (!card) return undefined;
    const actors = await this.store.users([...idsIn(card, 0)]);
    const count =
      Number(wordOf(card, 0)) +
      actors.filter((actor) => !hasBit(actor, Bit.gone | Bit.protected)).length;
    return count < MOST_UNREAD && hasBit(card, Bit.crowded)
      ? undefined
      : Math.min(count, MOST_UNREAD);
  }

  async renderStatuses(
    statuses: readonly Dealt[],
    { user }: Viewer,
    style: Style,
  ): Promise<RenderedPage> {
    const marks =
      user === undefined ? new Uint32Array(statuses.length) : await this.marks(statuses, user);
    const cards = statuses.flatMap(({ own, repeated }) => [...own, repeated?.[0], repeated?.[1]]);
    return this.render(cards, marks, style);
  }

  renderUsers(cards: readonly Buffer[], style: Style = {}): RenderedPage {
    const items = cards.flatMap((card) => [undefined, card, undefined, undefined]);
    return this.render(items, new Uint32Array(cards.length), style);
  }

  private render(
    cards: (Buffer | undefined)[],
    marks: Uint32Array,
    { single = false, tweetMode, frame }: Style,
  ) {
    return addon.renderCards(
      { single, extended: tweetMode === 'extended', kinds: this.kinds, frame },
      cards,
      marks,
    );
  }

  private readonly get: Get = async (kind, owners) => {
    const ids = [...new Set(owners)];
    const cards = await (kind === CardKind.user
      ? this.store.users(ids)
      : this.store.get(kind, ids));
    return new Map(ids.map((id, at) => [id, live(cards[at])]));
  };

  /** A repost's card is made again only when a reader finds that its original, or that author's name, has changed. */
  private async mend({ post, original }: Dealt): Promise<Dealt[]> {
    const { id, author } = original as Post;
    const repost = { kind: CardKind.post, owner: post.id };
    const beside = [
      { kind: CardKind.post, owner: id },
      ...keysOf(CardKind.user, [post.author, author]),
    ];
    const cards = await this.store.remake(repost, beside);
    const ofKind = (kind: string) =>
      [repost, ...beside].flatMap((key, at) =>
        key.kind === kind ? [[key.owner, live(cards[at])] as const] : [],
      );
    return deal([post.id], (kind) => Promise.resolve(new Map(ofKind(kind))));
  }

  private async marks(statuses: readonly Dealt[], user: bigint): Promise<Uint32Array> {
    const subjects = statuses.map(({ post, original = post, own, repeated = own, viewer }) => ({
      id: original.id,
      marks: viewer && addon.marksOf(viewer, repeated[0], original.id),
    }));
    const unknown = subjects.filter(({ marks }) => marks === undefined);
    const read = await this.tallies.load(new Map(unknown.map(({ id }) => [id, [user]])));
    const kinds = markedKinds(this.tallies.reactions);
    const fromSql = (id: bigint) =>
      (read.get(id)?.marks.get(user) ?? []).reduce(
        (bits, kind) => bits | (1 << kinds.indexOf(kind)),
        0,
      );
    return Uint32Array.from(subjects, ({ id, marks }) => marks ?? fromSql(id));
  }
}
