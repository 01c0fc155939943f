import type { History } from './history.js';
import type { Trust } from './trust.js';
import type { View } from './view.js';

/** For those who follow the log, and find that they cannot go on. Each gives the new era's view. */
export class Leaps {
  constructor(
    private readonly history: History,
    private readonly trust: Trust,
  ) {}

  /** The log was found shorter than it was in `era`. */
  async forgetLostCommits(era: number): Promise<View> {
    await this.history.forgetLostCommits(era);
    return this.trust.refresh();
  }

  /** Entries that the site had yet to read in `era` were found missing. */
  async leapGap(era: number): Promise<View> {
    await this.history.endEra(era, 'The change log was pruned before this site had read it');
    return this.trust.refresh();
  }
}
