import type { Ring } from '../native/addon.js';
import type { CacheState } from './state.js';

/** One reading of the site's state from SQL. */
export interface View {
  state: CacheState;
  revision: number;
  /** The nodes as text, as the module gets them. */
  cluster: string;
  ring: Ring;
  logHead: number;
  settledSeq: number;
  /** On the clock of performance.now(), counted from before the read was sent. */
  trustedUntil: number;
}
