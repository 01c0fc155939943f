import type { Sql } from '../../store/sql/pool.js';
import { channelId, isTag } from './names.js';
import { nameClash, noSuchChannel, readChannels, type Channel } from './store.js';

/** The channels that a transaction knows of, and those that it has made or changed. */
export class ChannelRegister {
  readonly changed: Channel[] = [];
  private readonly byId = new Map<bigint, Channel>();
  private readonly asked = new Set<string>();

  async load(sql: Sql, names: readonly string[]): Promise<void> {
    const unasked = names.filter((name) => this.asked.size < this.asked.add(name).size);
    for (const [id, channel] of await readChannels(sql, unasked.map(channelId)))
      this.byId.set(id, channel);
  }

  /** Whether the name is free, or its own channel's. */
  admits = (name: string): boolean => (this.byId.get(channelId(name))?.name ?? name) === name;

  exists = (name: string): boolean => this.byId.has(channelId(name));

  isClosed = (name: string): boolean => this.byId.get(channelId(name))?.closed === true;

  /** Throws unless the channel exists, or this caller may bring it into being. */
  mustAdmit(name: string, byService: boolean): void {
    if (!this.admits(name)) throw nameClash(name);
    if (!byService && !isTag(name) && !this.exists(name)) throw noSuchChannel(name);
  }

  /** Makes it, open, unless it exists. */
  use(name: string): void {
    if (!this.exists(name)) this.set({ name, closed: false });
  }

  set(channel: Channel): void {
    this.byId.set(channelId(channel.name), channel);
    this.changed.push(channel);
  }
}
