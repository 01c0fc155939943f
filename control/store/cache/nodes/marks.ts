import type { Logger } from 'pino';
import type { Sql } from '../../sql/pool.js';
import type { Cluster } from './cluster.js';
import type { History } from '../history.js';
import { LinkError, type Links } from '../memcached/link.js';
import { Opcode } from '../memcached/protocol.js';
import { writtenMs, type SiteState } from '../site.js';
import { withNodeEmptied, type CacheNode } from './state.js';
import type { View } from '../view.js';

/** The newest log entry that a node's values may reflect. */
interface Mark {
  seq: number;
  /** Tells the entry from one that took its number after a restore. Undefined if it was pruned. */
  writtenMs: number | undefined;
}

/** `ahead`: the node has seen a commit that the database lacks. */
type Verdict = 'sound' | 'ahead' | 'unmarked' | LinkError;

const keyOf = ({ generation }: CacheNode): string => `sk1:log:${generation}`;

async function isInLog(sql: Sql, mark: Mark): Promise<boolean> {
  const [[head, written = null] = []] = await sql.rows<(string | null)[]>(
    `SELECT seq, ${writtenMs('?')} AS written FROM log_head WHERE id = 1`,
    [mark.seq],
  );
  if (Number(head) < mark.seq) return false;
  return written === null || mark.writtenMs === undefined || Number(written) === mark.writtenMs;
}

/** Each node keeps a mark of how far the log has come, which gives a restored backup away. */
export class NodeMarks {
  /** The log number last sent, by generation. */
  private sent = new Map<string, number>();

  constructor(
    private readonly sql: Sql,
    private readonly links: Links,
    private readonly history: History,
    private readonly cluster: Cluster,
    private readonly log: Logger,
  ) {}

  /** Drops the values of each node that cannot show that the database has all which it has seen. */
  async check({ state: seen, era }: SiteState): Promise<void> {
    if (!seen) return;
    const nodes = seen.nodes.filter(({ status }) => status === 'in');
    const verdicts = await Promise.all(nodes.map((node) => this.judge(node)));
    if (verdicts.includes('ahead')) return this.history.forgetLostCommits(era);
    await this.cluster.save((stored = seen) =>
      stored.nodes.reduce((state, node) => {
        const verdict = verdicts[nodes.findIndex((old) => old.generation === node.generation)];
        if (verdict instanceof LinkError) return this.cluster.without(state, verdict);
        if (verdict !== 'unmarked') return state;
        this.log.info(`memcached at ${node.address} has no mark of the log, and starts empty`);
        return withNodeEmptied(state, node);
      }, stored),
    );
  }

  /** Nobody waits for this, but the link puts it before any value that is settled under the view. */
  advance(view: View): void {
    const earlier = this.sent;
    this.sent = new Map();
    for (const node of view.state.nodes) {
      if (node.status !== 'in') continue;
      const last = earlier.get(node.generation) ?? -1;
      this.sent.set(node.generation, Math.max(last, view.logHead));
      // The monitor finds a node that fails, and mends a mark that is behind.
      if (view.logHead > last) this.write(node, view).catch(() => undefined);
    }
  }

  async write(node: CacheNode, { logHead, logHeadWrittenMs }: View): Promise<void> {
    const value = Buffer.from([logHead, logHeadWrittenMs].join(' ').trim());
    await this.links.to(node.address).send([{ opcode: Opcode.set, key: keyOf(node), value }]);
  }

  async read(node: CacheNode): Promise<Mark | undefined> {
    const link = this.links.to(node.address);
    const [reply] = await link.send([{ opcode: Opcode.getQuiet, key: keyOf(node) }]);
    const [, seq, written] = /^(\d{1,15})(?: (\d+))?$/.exec(reply?.value.toString() ?? '') ?? [];
    if (seq === undefined) return undefined;
    return { seq: Number(seq), writtenMs: written === undefined ? undefined : Number(written) };
  }

  private async judge(node: CacheNode): Promise<Verdict> {
    try {
      // Taking a node out empties it, so ask twice.
      const mark = await this.read(node).catch(() => this.read(node));
      if (!mark) return 'unmarked';
      return (await isInLog(this.sql, mark)) ? 'sound' : 'ahead';
    } catch (error) {
      if (error instanceof LinkError) return error;
      throw error;
    }
  }
}
