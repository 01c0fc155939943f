import type { PostEvent } from '../../store/log/log.js';
import type { Status } from '../../social/posts/post.js';

/** A point in the change log, and the highest post id drawn by then. */
export interface Place {
  seq: number;
  lastId: bigint;
}

/** A post or a delete, with the number of its log entry. */
export interface LoggedEvent extends PostEvent {
  seq: number;
}

/** Gives each status's JSON text. */
export type RenderStatuses = (statuses: readonly Status[]) => Promise<string[]>;

/** Gives the server-sent events of those posts that are still live, by id and in order. */
export type LoadFrames = (ids: readonly bigint[]) => Promise<Map<bigint, Buffer>>;

export const RETRY_FRAME = 'retry: 1000\n\n';

/** It has data because some clients ignore the id of an event without any. */
export const readyFrame = (id: bigint): string =>
  `${RETRY_FRAME}event: ready\nid: ${id}\ndata: {"since_id":"${id}"}\n\n`;

export const heartbeatFrame = (id?: bigint): string =>
  id === undefined ? ': heartbeat\n\n' : `: heartbeat\nid: ${id}\n\n`;

/** A post's `data` is the application's own text, where a line break can only be white space. */
export const postFrame = (id: bigint, json: string): Buffer =>
  Buffer.from(`id: ${id}\ndata: ${json.replace(/[\r\n]/g, ' ')}\n\n`);

export const deleteFrame = ({ id, author }: PostEvent): Buffer =>
  Buffer.from(
    'event: delete\n' +
      `data: {"id":${id},"id_str":"${id}","user_id":${author},"user_id_str":"${author}"}\n\n`,
  );
