import { fine, warning, type Finding } from './check.js';

const RECENT_MINUTES = 15;

/** memcached counts evictions since its start, so a warning on the count alone would never end. */
export class Evictions {
  private readonly seen = new Map<string, { count: number; sinceMs: number }>();

  judge(node: string, count: number, nowMs = performance.now()): Finding {
    let seen = this.seen.get(node);
    if (seen?.count !== count) this.seen.set(node, (seen = { count, sinceMs: nowMs }));
    if (count === 0) return fine('none');
    const detail = `${count} values since memcached started`;
    return nowMs - seen.sinceMs < RECENT_MINUTES * 60_000
      ? warning(
          detail,
          'If misses are rising, give it more memory. GET /admin/cache says how much.',
        )
      : fine(`${detail}, and none in the last ${RECENT_MINUTES} minutes`);
  }
}
