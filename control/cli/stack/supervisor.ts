import { messageOf } from '../../base/errors.js';
import { Child, type ChildSpec } from './child.js';
import type { StackPaths } from './directory.js';
import { recordChildren } from './leftovers.js';

/** Knows every child of a stack, in memory and on disk, so that none can be left behind. */
export class Supervisor {
  readonly children = new Set<Child>();
  /** Called whenever a child has a new pid. */
  onSpawn?: () => void;

  constructor(
    private readonly paths: StackPaths,
    private readonly report?: (message: string) => void,
  ) {}

  adopt(spec: ChildSpec): Child {
    const child = new Child(spec, { spawned: () => this.recordPids(), died: this.report });
    this.children.add(child);
    return child;
  }

  /** Runs a server only for as long as `work` takes. */
  async runBriefly<T>(spec: ChildSpec, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const child = this.adopt(spec);
    try {
      await child.start(signal);
      return await work();
    } finally {
      await child.stop();
      this.children.delete(child);
    }
  }

  private recordPids(): void {
    const pids = Array.from(this.children, ({ pid }) => pid);
    try {
      recordChildren(this.paths, pids);
      this.onSpawn?.();
    } catch (error) {
      // A full disk is no reason to stop supervising.
      this.report?.(`could not record the servers' pids: ${messageOf(error)}`);
    }
  }
}
