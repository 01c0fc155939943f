import { createHash } from 'node:crypto';
import type { Logger } from 'pino';
import { Coalescer } from '../../base/concurrency/coalescer.js';
import { startRoutine, type Routine } from '../../base/concurrency/routine.js';
import { within } from '../../base/concurrency/time.js';
import { messageOf } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Database } from '../sql/database.js';
import { describeLack, type KeySet, type PublicKey } from './key-set.js';
import { Shelf, type Copy } from './shelf.js';
import { keySourceOf, type KeySource } from './sources.js';

/** Between the fetches that strange tokens, failures or a short max-age bring about. */
const LEAST_PAUSE_MS = 10_000;
/** A request waits no longer for one, so that it is answered before nginx gives up. */
const PATIENCE_MS = 3000;
const TICK_MS = 250;

/** What a provider's token must say. */
export interface Rules {
  issuer: string;
  audience: string;
  userClaim: string;
}

export interface KeysReport {
  setting: string;
  /** How many are in use. */
  keys: number;
  fault?: string;
}

/** As native/sk_provider.h describes it. */
function describeKeys({ issuer, audience, userClaim }: Rules, ids: Iterable<string>) {
  const keys = [...ids].sort().map((id) => `key ${id}\n`);
  const lines = `issuer ${issuer}\naudience ${audience}\nclaim ${userClaim}\n${keys.join('')}`;
  return { version: String(createHash('sha256').update(lines).digest().readBigUInt64BE()), lines };
}

/** An identity provider's keys as last seen. Only a later key set removes one, and no failure does. */
export class Provider {
  /** For the module. */
  description: ReturnType<typeof describeKeys>;
  private known: (Copy & KeySet) | undefined;
  /** Of the last reading. */
  private failure: Error | undefined;
  private readonly pauseMs: number;
  private readonly readings = new Coalescer<void>();
  private readonly stopping = new AbortController();
  private readonly routines: Routine[] = [];
  private unshelved: Copy | undefined;
  // These times are by performance.now().
  private due = 0;
  private lastLook = { at: -Infinity, done: Promise.resolve() };

  constructor(
    readonly rules: Rules,
    private readonly source: KeySource,
    private readonly shelf: Shelf | undefined,
    private readonly log: Logger,
  ) {
    this.description = describeKeys(rules, []);
    this.pauseMs = Math.min(LEAST_PAUSE_MS, source.refreshMs);
  }

  /** Undefined until a key set has been read. */
  get keys(): ReadonlyMap<string, PublicKey> | undefined {
    return this.known?.keys;
  }

  /** Needs no database, and does not wait for the provider. */
  start(): void {
    this.repeat(`Reading ${this.source.setting}`, async () => {
      if (performance.now() >= this.due) await this.refresh();
      if (this.failure && !this.stopping.signal.aborted) throw this.failure;
    });
  }

  /** Takes up what other processes have fetched, now and from now on. Throws on a wrong setting. */
  async join(): Promise<void> {
    const { shelf, source } = this;
    if (shelf) {
      await this.takeFrom(shelf);
      // Apart, since at a replica site only the second needs the primary.
      this.repeat("Loading the provider's keys", () => this.takeFrom(shelf));
      this.repeat("Saving the provider's keys", () => this.putOn(shelf));
    }
    if (this.keys?.size) return;
    await source.check().catch((cause: unknown) => {
      throw new Error(`${source.setting}: ${messageOf(cause)}`, { cause });
    });
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.routines.map((routine) => routine.stop()));
  }

  /** For a token whose key is unknown. Anybody can make one, so few of them cause a reading. */
  lookAgain(): Promise<void> {
    const at = performance.now();
    if (at >= this.lastLook.at + this.pauseMs) {
      this.lastLook = { at, done: within(PATIENCE_MS, this.refresh()) };
    }
    return this.lastLook.done;
  }

  /** Tells what is wrong with the source, if anything: `afresh`, or as it was last read. */
  async examine(afresh = true): Promise<KeysReport> {
    if (afresh) await this.refresh();
    const { known, failure } = this;
    const lack = known?.keys.size === 0 ? describeLack(known) : undefined;
    const fault = failure?.message ?? lack;
    return { setting: this.source.setting, keys: known?.keys.size ?? 0, fault };
  }

  private repeat(name: string, step: () => Promise<void>): void {
    this.routines.push(startRoutine(name, TICK_MS, this.log, step));
  }

  private refresh(): Promise<void> {
    return this.readings.run('', async () => {
      let waitMs = this.pauseMs;
      try {
        const askedMs = Date.now();
        const { text, freshMs = Infinity } = await this.source.read(this.stopping.signal);
        if (this.adopt({ text, askedMs })) this.unshelved = { text, askedMs };
        this.failure = undefined;
        waitMs = Math.max(waitMs, Math.min(freshMs, this.source.refreshMs));
      } catch (error) {
        this.failure = error as Error;
      }
      this.due = performance.now() + waitMs;
    });
  }

  /** False if a later copy is known. Throws on text that is no key set. */
  private adopt(copy: Copy): boolean {
    const { known } = this;
    if (known && copy.askedMs < known.askedMs && known.askedMs <= Date.now()) return false;
    const set = known?.text === copy.text ? known : this.source.parse(copy.text);
    this.known = { ...set, ...copy };
    const description = describeKeys(this.rules, set.keys.keys());
    if (known && description.version === this.description.version) return true;
    this.description = description;
    const kids = Array.from(set.keys.values(), ({ kid }) => kid);
    const facts = { kids, skipped: set.skipped.slice(0, 20) };
    this.log[kids.length > 0 ? 'info' : 'warn'](facts, `${this.source.setting} gave new keys`);
    return true;
  }

  private async takeFrom(shelf: Shelf): Promise<void> {
    const copy = await shelf.newerThan(this.known?.askedMs ?? 0);
    if (copy) this.adopt(copy);
  }

  private async putOn(shelf: Shelf): Promise<void> {
    const copy = this.unshelved;
    if (copy) await shelf.put(copy);
    if (this.unshelved === copy) this.unshelved = undefined;
  }
}

/** Undefined if none is set. */
export function wireProvider(auth: Settings['auth'], database: Database, log: Logger) {
  const source = keySourceOf(auth);
  const { issuer, audience, userClaim } = auth;
  if (!source || issuer === undefined) return undefined;
  const shelf = source.url === undefined ? undefined : new Shelf(database, source.url);
  return new Provider({ issuer, audience, userClaim }, source, shelf, log);
}
