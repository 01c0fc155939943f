import type { Ring } from '../../base/addon.js';
import type { CacheState } from './nodes/state.js';

/** How far fan-out has come at this site. */
export interface QueueState {
  /** Events committed, and not yet delivered. */
  pending: number;
  deliveredSeq: number;
  deliveredEvents: number;
  /** Every post up to this id is delivered. */
  watermark: bigint;
  /** When this process first saw that watermark. */
  watermarkSince: number;
  /** Set while reposts of the posts deleted after this entry may still need sweeping up. */
  unsweptSeq: number | undefined;
  paused: boolean;
  /** Counts an operator's requests to retry. */
  retries: number;
  /** Who shares the work, as JSON. */
  roster: string | undefined;
}

/** One reading of the site's state from SQL. */
export interface View {
  state: CacheState;
  queue: QueueState;
  /** The nodes as text, as the module gets them. */
  cluster: string;
  ring: Ring;
  /** Grows with each leap to the log's head. Work begun in one era is void in the next. */
  era: number;
  history: string;
  logHead: number;
  /** When that entry was written, unless it is pruned. */
  logHeadWrittenMs: number | undefined;
  settledSeq: number;
  /** A bit for each feature that an operator has switched off. */
  shed: number;
  /** On the clock of performance.now(), counted from before the read was sent. */
  trustedUntil: number;
}
