import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AppIds } from '../../store/ids/app-ids.js';
import type { Texts } from '../../store/ids/text.js';
import { MAX_ID } from '../../store/lists/list.js';
import type { Settings } from '../../base/settings/schema.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { Timelines } from '../../social/timelines/timelines.js';
import type { ProfileCache } from '../../social/users/profile-cache.js';
import type { Profile } from '../../social/users/users.js';
import { Viewer } from '../../social/visibility/viewer.js';
import type { FeedDate, FeedDates } from './dates.js';
import { LAYOUT, type Feed } from './render.js';

interface FeedState {
  content: Omit<Feed, 'selfUrl' | 'format'>;
  /** Of all that the content is rendered from. */
  digest: string;
  date: FeedDate;
}

const FEED_LENGTH = 20;

/** Puts a feed together at each read, from cached parts that the change log keeps true. */
export class Feeds {
  constructor(
    private readonly settings: Settings,
    private readonly timelines: Timelines,
    private readonly posts: PostCache,
    private readonly profiles: ProfileCache,
    private readonly ids: AppIds,
    private readonly dates: FeedDates,
  ) {}

  /** `calledBy` is the id, or the name's key: a name has its own dates, as it may change hands. */
  async read(user: bigint, calledBy: string, named?: Texts): Promise<FeedState> {
    const state = await this.readOnce(user, calledBy, named);
    if (state.date.own) return state;
    // This second stands for an earlier content, and a date may not lie in the future.
    const next = Math.min(state.date.seconds, Math.floor(Date.now() / 1000)) + 1;
    await sleep(Math.max(0, next * 1000 - Date.now()) + 2);
    return this.readOnce(user, calledBy, named);
  }

  private async readOnce(user: bigint, calledBy: string, named?: Texts): Promise<FeedState> {
    const { publicUrl, timeline } = this.settings;
    const count = Math.min(FEED_LENGTH, timeline.window);
    const statuses = await this.timelines.statuses(
      { type: 'user', owner: user },
      { count, sinceId: 0n, maxId: MAX_ID, without: 0 },
      Viewer.public,
      this.posts,
    );
    const sources = statuses.flatMap(({ original }) => original?.author ?? []);
    const reposted = await this.profiles.load([...new Set([user, ...sources])]);
    const profile = reposted.get(user) as Profile;
    const show = await this.ids.showing([user, ...sources], named);

    // A post changes only by an edit, so its id and the time of that stand for it.
    const versions = statuses.map(({ post, original: { editedMs } = post }) =>
      editedMs === undefined ? post.id : `${post.id}@${editedMs}`,
    );
    const ids = [user, ...versions].join();
    const names = sources.map((id) => reposted.get(id)?.screenName);
    const digest = createHash('sha256')
      .update(JSON.stringify([LAYOUT, publicUrl, ids, profile, names]))
      .digest('base64url')
      .slice(0, 22);
    const blank = statuses.length === 0 && (profile.screenName ?? profile.name) === null;
    return {
      content: { publicUrl, author: { id: user, ...profile }, statuses, reposted, show },
      digest,
      date: await this.dates.of(calledBy, digest, blank),
    };
  }
}
