import type { Pair, PairSpool } from '../spool.js';
import type { ReactionRow } from './read.js';

/** Above any id. */
const ABSENT = 1n << 63n;

const present = (id: bigint): bigint | undefined => (id === ABSENT ? undefined : id);

/** A reaction is two pairs of one time, which sorting therefore leaves side by side. */
export class ReactionSpool {
  constructor(
    private readonly pairs: PairSpool,
    private readonly names: readonly string[],
  ) {}

  get count(): number {
    return this.pairs.count / 2;
  }

  add({ user, name, externalId = ABSENT, skeinId = ABSENT, time }: ReactionRow): void {
    this.pairs.add(user, BigInt(this.names.indexOf(name)), time);
    this.pairs.add(externalId, skeinId, time);
  }

  *sorted(): Generator<ReactionRow, void> {
    const pairs = this.pairs.sorted();
    for (const { from: user, to: kind, time } of pairs) {
      const { from, to } = pairs.next().value as Pair;
      const name = this.names[Number(kind)] as string;
      yield { user, name, externalId: present(from), skeinId: present(to), time };
    }
  }

  close(): void {
    this.pairs.close();
  }
}
