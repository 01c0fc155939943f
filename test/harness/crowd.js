import pLimit from 'p-limit';

/**
 * Enough to share transactions. Node accepts one connection a turn of its loop, so on a busy machine
 * the last of several hundred new ones waits for longer than nginx does.
 */
const AT_ONCE = 50;

/** Sends a request for each item, many at a time, and gives the results in order. */
export const inCrowds = (items, request) => pLimit(AT_ONCE).map(items, (item) => request(item));
