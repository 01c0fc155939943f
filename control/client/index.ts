// The package's entry. Nothing in this folder may import from outside it: it also runs in browsers.
export { SkeinClient } from './client.js';
export type { ChangeOptions } from './changes.js';
export type { Channels } from './channels.js';
export type { CuratedLists } from './curated-lists.js';
export { SkeinError } from './error.js';
export type { Listing } from './listing.js';
export type { Outcome } from './outcome.js';
export type { PollOptions } from './poller.js';
export type { ClientOptions } from './transport.js';
export type * from './types.js';
