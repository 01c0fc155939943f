import type { CacheKey } from '../../base/addon.js';
import { announce, endJournals } from '../../store/cache/journal.js';
import type { Links } from '../../store/cache/memcached/link.js';
import { drop, look, orThrow, slotsOf } from '../../store/cache/slots.js';
import { keyName } from '../../store/cache/source.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Settler } from '../../store/log/settler.js';
import { slices } from '../../base/concurrency/batcher.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import { InnerKind } from '../../store/lists/list.js';
import type { Judge } from './judges.js';
import type { Run } from './run.js';

const KEYS_AT_ONCE = 200;

/**
 * A cached value may differ from SQL because a write is on its way to it. It is wrong only if it
 * is still unchanged once every write up to the comparison has been settled and delivered.
 */
export class ValueChecker {
  constructor(
    private readonly links: Links,
    private readonly trust: Trust,
    private readonly settler: Settler,
    private readonly queue: Queue,
  ) {}

  /** Has nginx check again each value that it keeps. */
  async doubtKept(): Promise<void> {
    await endJournals(await this.trust.refresh(), this.links);
  }

  async check(run: Run, keys: CacheKey[], judge: Judge): Promise<void> {
    const { links, trust, settler, queue } = this;
    const { pool, findings, control } = run;
    for (const slice of slices(keys, KEYS_AT_ONCE)) {
      control.signal.throwIfAborted();
      control.report({ lists: findings.lists, values: findings.values });
      const view = await trust.current();
      const slots = slice.flatMap((key) =>
        slotsOf(view, links, key).map((slot) => ({ ...slot, key })),
      );
      await orThrow(look(slots));
      const cached = slots.flatMap((slot) =>
        slot.found ? { ...slot, bytes: slot.found.value } : [],
      );
      if (cached.length === 0) continue;
      findings.values += cached.length;
      const verdicts = await judge(pool, cached, view.queue.watermark);
      let suspects = cached.filter((_, index) => !verdicts[index]);
      if (suspects.length === 0) continue;

      const { logHead } = await trust.refresh();
      await settler.settleHere(logHead);
      const inboxes = suspects.filter(({ key }) => key.kind === InnerKind.inbox);
      if (inboxes.length > 0 && !(await queue.whenDelivered(logHead, control.signal))) {
        findings.skipped += inboxes.length;
        suspects = suspects.filter((suspect) => !inboxes.includes(suspect));
      }
      await orThrow(look(suspects));
      // After a change of nodes, writes no longer go to these slots.
      if ((await trust.refresh()).cluster !== view.cluster) continue;
      const wrong = suspects.filter(({ found, bytes }) => found?.value.equals(bytes));
      const faults = wrong.map(
        ({ key, link }) => `value ${keyName(key)} on ${link.address} differs from SQL`,
      );
      await run.found('wrongValues', faults, async () => {
        await orThrow(drop(wrong));
        await announce(
          view,
          links,
          wrong.map(({ key }) => key),
        );
      });
    }
  }
}
