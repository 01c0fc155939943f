import { unavailable } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import { SqlPool, type Sql } from './pool.js';

/** From a read's arrival. nginx gives up after five seconds, and could not name the cause. */
const DEADLINE_MS = 4000;
/** A read that started later would only be cut short, and make the next one late too. */
const WAIT_MS = 2000;
const SHARE_OF_READS = 1 / 4;

const TOO_MANY = 'Too many costly reads are under way. Try again later.';
const TOO_SLOW = `This read did not finish within its ${DEADLINE_MS / 1000} seconds.`;

/** Reads whose cost grows with the data. They have a few connections of their own, and a deadline. */
export class CostlyReads {
  private readonly pool: SqlPool;
  /** When each user's latest read has ended. */
  private readonly turns = new Map<bigint, Promise<unknown>>();

  constructor(server: Settings['mysql']) {
    this.pool = new SqlPool(server, {
      connections: Math.ceil(server.readConnections * SHARE_OF_READS),
      isolation: 'REPEATABLE READ',
      timeoutMs: DEADLINE_MS,
      waitMs: DEADLINE_MS,
    });
  }

  /** One user's reads run one after another, and so leave connections to the others. */
  snapshot<T>(user: bigint | undefined, work: (sql: Sql) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      let refusal: Error | undefined;
      const refuseIn = (ms: number, message: string) =>
        setTimeout(() => reject((refusal ??= unavailable(message))), ms);
      const unlessRefused = <R>(step: () => Promise<R>): Promise<R> =>
        refusal ? Promise.reject(refusal) : step();
      const [waiting, deadline] = [refuseIn(WAIT_MS, TOO_MANY), refuseIn(DEADLINE_MS, TOO_SLOW)];

      const read = () =>
        this.pool.snapshot((sql) => {
          clearTimeout(waiting);
          return work({
            rows: (...args) => unlessRefused(() => sql.rows(...args)),
            run: (...args) => unlessRefused(() => sql.run(...args)),
          });
        });
      void this.inTurn(user, () => unlessRefused(read))
        .then(resolve, reject)
        .finally(() => [waiting, deadline].forEach(clearTimeout));
    });
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async inTurn<T>(user: bigint | undefined, read: () => Promise<T>): Promise<T> {
    if (user === undefined) return read();
    const turn = (this.turns.get(user) ?? Promise.resolve()).then(read, read);
    this.turns.set(user, turn);
    try {
      return await turn;
    } finally {
      if (this.turns.get(user) === turn) this.turns.delete(user);
    }
  }
}
