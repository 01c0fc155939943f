import type { Settings } from '../../../base/settings/schema.js';
import { hostsOf, type Host } from '../connection/hosts.js';
import type { Session } from '../connection/session.js';
import { outage } from '../failures.js';
import { Endpoint } from './endpoint.js';
import { HostList } from './host-list.js';
import { HostPool, type PoolOptions } from './host-pool.js';
import { Guides, type Follower, type Following } from './moves.js';

const lists = new Guides(HostList);
const endpoints = new Guides(Endpoint);

/** A pool's way to the database: its one host, or whichever of `mysql.hosts` is in use. */
export class Route {
  /** How often it has left a server. */
  moves = 0;
  private readonly firstHost: Host;
  private readonly list: Following<HostList> | undefined;
  private endpoint: Following<Endpoint> | undefined;
  private current: HostPool | undefined;
  /** On hosts that were left while they still worked. */
  private readonly draining = new Set<HostPool>();
  private closed = false;

  constructor(
    settings: Settings['mysql'],
    private readonly options: PoolOptions,
  ) {
    const hosts = hostsOf(settings);
    this.firstHost = hosts[0] as Host;
    // Not by the hosts: they hold the PEM files' text, which a renewal changes.
    if (hosts.length > 1) this.list = lists.follow(settings, hosts, this.leaveHost);
  }

  async acquire(): Promise<{ session: Session; from: HostPool }> {
    const pause = this.endpoint ? this.endpoint.guide.afterStall() : this.list?.guide.start();
    if (pause) await pause;
    for (;;) {
      if (this.closed) throw outage('Pool is closed.');
      if (!this.endpoint) {
        const host = this.list?.guide.current() ?? this.firstHost;
        this.endpoint = endpoints.follow(host, host, this.leaveServer);
      }
      const from = (this.current ??= new HostPool(this.endpoint.guide, this.options));
      try {
        return { session: await from.acquire(), from };
      } catch (error) {
        if (!(await this.hasFailed(from))) throw error;
      }
    }
  }

  /** A former primary may refuse a write before anything else has shown the switchover. */
  async hasLeft(pool: HostPool): Promise<boolean> {
    if (!(await this.hasFailed(pool))) await this.endpoint?.guide.look();
    return pool.dropped;
  }

  async close(): Promise<void> {
    this.closed = true;
    this.list?.leave();
    this.endpoint?.leave();
    await Promise.all([this.current, ...this.draining].map(async (pool) => pool?.close()));
  }

  /** An error alone condemns no host: the probe decides. */
  private async hasFailed(pool: HostPool): Promise<boolean> {
    if (!pool.dropped) await this.list?.guide.check();
    return pool.dropped;
  }

  private readonly leaveHost: Follower = (failure) => {
    this.endpoint?.leave();
    this.endpoint = undefined;
    this.leaveServer(failure);
  };

  private readonly leaveServer: Follower = (failure) => {
    this.moves++;
    const old = this.current;
    this.current = undefined;
    if (!old) return;
    if (failure !== undefined) {
      old.drop(failure);
    } else {
      this.draining.add(old);
      void old.drain().then(() => this.draining.delete(old));
    }
  };
}
