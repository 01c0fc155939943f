import type { PostEvent } from '../../store/log/log.js';
import type { GroupKey } from '../../social/notifications/notices.js';
import type { Viewer } from '../../social/visibility/viewer.js';
import type { Status } from '../../social/posts/post.js';

/** A point in the change log, and the highest post id drawn by then. */
export interface Place {
  seq: number;
  lastId: bigint;
}

/** A post, an edit or a delete, with the number of its log entry. */
export interface LoggedEvent extends PostEvent {
  seq: number;
}

/** A post as most of its readers get it, and as those do who have reacted to it or reposted it. */
interface Renderings<T> {
  common: T;
  own: Map<string, T>;
}

/** Posts by id and in order, each with its readers. */
type Audiences = ReadonlyMap<bigint, readonly string[]>;

/** Gives JSON texts. */
export interface Render {
  statuses(statuses: readonly Status[], audiences: Audiences): Promise<Renderings<string>[]>;
  deletes(events: readonly PostEvent[]): Promise<string[]>;
  /** Those of a reader's groups that are still shown. */
  groups(reader: bigint, keys: readonly GroupKey[]): Promise<string[]>;
}

/** Gives those of the posts that the viewer still sees, by id and in order. */
export type LoadPosts = (
  audiences: Audiences,
  viewer: Viewer,
) => Promise<Map<bigint, Renderings<string> & { edited: boolean }>>;

export const RETRY_FRAME = 'retry: 1000\n\n';

/** It has data because some clients ignore the id of an event without any. */
export const readyFrame = (id: bigint): string =>
  `${RETRY_FRAME}event: ready\nid: ${id}\ndata: {"since_id":"${id}"}\n\n`;

export const heartbeatFrame = (id?: bigint): string =>
  id === undefined ? ': heartbeat\n\n' : `: heartbeat\nid: ${id}\n\n`;

/** A post's or a user's `data` is the application's own text, where a line break can only be white space. */
const dataLine = (json: string): string => `data: ${json.replace(/[\r\n]/g, ' ')}\n\n`;

export const postFrame = (id: bigint, json: string): Buffer =>
  Buffer.from(`id: ${id}\n${dataLine(json)}`);

/** It has no id, since it says nothing of how far the stream has come. */
export const updateFrame = (json: string): Buffer =>
  Buffer.from(`event: update\n${dataLine(json)}`);

export const notificationFrame = (json: string): string => `event: notification\n${dataLine(json)}`;

export const deleteFrame = (json: string): Buffer =>
  Buffer.from(`event: delete\n${dataLine(json)}`);

/** `rendered` is the post, or the delete. Nothing for a post that is no longer shown. */
export function framesOf(
  { type, id }: PostEvent,
  rendered?: Renderings<string>,
): Renderings<Buffer> | undefined {
  if (!rendered) return undefined;
  const frame = (json: string) => {
    if (type === 'delete') return deleteFrame(json);
    return type === 'edit' ? updateFrame(json) : postFrame(BigInt(id), json);
  };
  const own = Array.from(rendered.own, ([reader, json]) => [reader, frame(json)] as const);
  return { common: frame(rendered.common), own: new Map(own) };
}
