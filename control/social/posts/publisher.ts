import type { Trust } from '../../store/cache/trust.js';
import { Precedence } from '../../base/concurrency/precedence.js';
import { unavailable } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Database } from '../../store/sql/database.js';
import { readSomeReactionsTo, removeReactions } from '../reactions/reactions.js';
import type { Users } from '../users/users.js';
import type { Asker } from '../writes/asker.js';
import type { Write } from '../writes/write.js';
import type { Writer } from '../writes/writer.js';
import { editPost, type Edit } from './edit.js';
import { keyedRequest } from './idempotency.js';
import { findMentions, type Mentions } from './mentions.js';
import type { Post, PostContent } from './post.js';
import { publishPosts, type Submission } from './publish.js';
import { readSomeRepostsOf, REPOSTS_AT_ONCE } from './queries.js';
import { removePosts } from './remove.js';
import { repost, undoRepost } from './reposts.js';

export const LARGEST_BATCH = 1000;
/** A delete is not kept waiting for more of its reposts than this many transactions take. */
const SWEEPS_AWAITED = 10;

export interface PostRequest
  extends
    Omit<PostContent, keyof Mentions>,
    Pick<Submission, 'readsOwnOnly' | 'byService' | 'pastMs'> {
  idempotencyKey?: string;
}

/** Every write to posts. Each resolves once its author will see it; followers come later. */
export class Publisher {
  /** New posts go ahead of this process's long fan-outs. */
  readonly precedence = new Precedence();

  constructor(
    private readonly settings: Settings['timeline'],
    private readonly database: Database,
    private readonly trust: Trust,
    private readonly users: Users,
    private readonly writer: Writer,
  ) {}

  publish(requests: readonly PostRequest[], asker: Asker): Promise<Post[]> {
    return this.precedence.goAhead(async () => {
      await this.checkBacklog();
      return this.writer.submit(publishPosts(await this.submissionsOf(requests)), asker);
    });
  }

  async submissionsOf(requests: readonly PostRequest[]): Promise<Submission[]> {
    const mentions = await findMentions(
      requests.map(({ text }) => text),
      this.users.nameHolders,
    );
    return requests.map(
      ({ idempotencyKey: key, readsOwnOnly, byService, pastMs, ...request }, index) => {
        const content = { ...request, ...(mentions[index] as Mentions) };
        const keyed = key === undefined ? undefined : keyedRequest(key, content, pastMs);
        return { content, keyed, readsOwnOnly, byService, pastMs };
      },
    );
  }

  submit<T>(write: Write<T>): Promise<T> {
    return this.writer.submit(write);
  }

  async edit(edit: Edit, asker: Asker): Promise<Post> {
    await this.checkBacklog();
    const [mentions] = await findMentions([edit.text ?? ''], this.users.nameHolders);
    return this.writer.submit(editPost(edit, mentions as Mentions), asker);
  }

  async repost(user: bigint, original: Post, asker: Asker): Promise<Post> {
    await this.checkBacklog();
    return this.writer.submit(repost(user, original), asker);
  }

  undoRepost(user: bigint, original: Post, asker: Asker): Promise<void> {
    return this.writer.submit(undoRepost(user, original), asker);
  }

  /**
   * The first few thousand reposts go before it resolves. Fan-out sweeps up any others. Only for an
   * operator may the author be suspended.
   */
  async remove(post: Post, by: Asker | 'operator'): Promise<void> {
    const reposts = await readSomeRepostsOf(this.database.reads, [post.id]);
    const posts = [post, ...reposts];
    await (by === 'operator'
      ? this.writer.submit(removePosts(posts))
      : this.writer.submit(removePosts(posts, [post.author]), by));
    // The post is gone whatever comes of this, and fan-out reports a sweep that keeps failing.
    const sweep = () => this.sweepRepostsOf([post.id]).catch(() => false);
    for (let done = 0; done < SWEEPS_AWAITED && (await sweep());) done++;
  }

  /** Deletes some reposts of deleted posts. False once none was left. */
  private async sweepRepostsOf(deleted: readonly bigint[]): Promise<boolean> {
    const reposts = await readSomeRepostsOf(this.database.reads, deleted);
    if (reposts.length > 0)
      await this.writer.submit(removePosts(reposts.slice(0, REPOSTS_AT_ONCE)));
    return reposts.length > 0;
  }

  /** Removes some of what outlived these deleted posts. False once nothing was left. */
  async sweepAfter(deleted: readonly bigint[]): Promise<boolean> {
    if (await this.sweepRepostsOf(deleted)) return true;
    const reactions = await readSomeReactionsTo(this.database.reads, deleted);
    if (reactions.length > 0) await this.writer.submit(removeReactions(reactions));
    return reactions.length > 0;
  }

  async checkBacklog(): Promise<void> {
    const { pending } = (await this.trust.current()).queue;
    if (pending >= this.settings.maxBacklog) {
      throw unavailable(
        `${pending} posts await delivery, the most that timeline.maxBacklog allows.`,
      );
    }
  }
}
