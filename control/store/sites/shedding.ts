import { sharedRead } from '../../base/concurrency/batcher.js';
import type { Trust } from '../cache/trust.js';
import type { SqlPool } from '../sql/pool.js';

/** As stored in the site's row. */
const BITS = { fullPosts: 1, hub: 2, writes: 4 };

export type Feature = keyof typeof BITS;

export const FEATURES = Object.keys(BITS) as Feature[];

/** What an operator has switched off at this site. Each process learns of it with its next view. */
export class Shedding {
  private stored = 0;
  /** They hold here at once, since the database may be what is overwhelmed. */
  private readonly unsaved = new Map<Feature, { shed: boolean }>();

  constructor(
    private readonly pool: SqlPool,
    private readonly table: string,
    private readonly trust: Trust,
  ) {
    trust.onView(({ shed }) => (this.stored = shed));
  }

  /** The switches that only this process knows of so far. */
  get onlyHere(): Feature[] {
    return [...this.unsaved.keys()];
  }

  has(feature: Feature): boolean {
    return this.unsaved.get(feature)?.shed ?? (this.stored & BITS[feature]) !== 0;
  }

  set(feature: Feature, shed: boolean): void {
    this.unsaved.set(feature, { shed });
  }

  /** Stores what was set here. To be repeated until it succeeds. */
  readonly save = sharedRead(async () => {
    const wishes = [...this.unsaved];
    if (wishes.length === 0) return;
    const bits = (wanted: boolean): number =>
      wishes.reduce((sum, [feature, { shed }]) => sum + (shed === wanted ? BITS[feature] : 0), 0);
    // A lone statement that has timed out could still run, after a later wish had been stored.
    await this.pool.transaction(async (sql) => {
      const set = (value: string) =>
        sql.run(`UPDATE ${this.table} SET shed = ${value} WHERE id = 1`);
      // A switch may be as wished already, and the row must change: see `excludeOtherNodes`.
      await set('shed ^ 1');
      await set(`((shed ^ 1) | ${bits(true)}) & ~${bits(false)}`);
    });
    await this.trust.refresh();
    for (const [feature, wish] of wishes)
      if (this.unsaved.get(feature) === wish) this.unsaved.delete(feature);
  });
}
