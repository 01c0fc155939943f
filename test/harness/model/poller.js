import assert from 'node:assert/strict';
import { HOME, timelinePages } from '../posts.js';
import { idsOf } from './world.js';

/** Polls a home as the manual says. A post is due if it has belonged there ever since it was new. */
export class Poller {
  checked = 0;
  #got = new Set();
  #due = [];
  #since;

  constructor({ stack, model }, reader, options) {
    Object.assign(this, { stack, model, reader, options });
  }

  /** Call it after every change to the model, with the posts that this published. */
  note(published = []) {
    const { model, reader, options } = this;
    const home = new Set(model.active(reader) ? idsOf(model.home(reader, options)) : []);
    // A back-dated post is history, and so is one that comes by a tag which an edit gave it.
    const isNews = ({ backdated, retagged }) => !backdated && !retagged;
    this.#due = [...this.#due, ...idsOf(published)].filter(
      (id) => home.has(id) && isNews(model.posts.get(id)),
    );
  }

  async poll() {
    const { stack, model, reader, options } = this;
    if (!model.active(reader)) return;
    const query = { ...options, since_id: this.#since, count: 6 };
    const pages = await timelinePages(stack, HOME, reader, query);
    this.#since = pages[0].poll_since_id;
    for (const id of pages.flatMap(({ ids }) => ids)) {
      this.#got.add(id);
      const refusals = model.channelRefusals(reader, model.posts.get(id)?.closedIn);
      assert.deepEqual(refusals, [], `${reader} is an outsider to ${id}`);
    }
  }

  /** Needs a drained queue. */
  async assertNoneMissed() {
    await this.poll();
    const missed = this.#due.filter((id) => !this.#got.has(id));
    assert.deepEqual(
      missed,
      [],
      `${this.reader} missed ${missed}: ${JSON.stringify(this.options)}`,
    );
    this.checked += this.#due.splice(0).length;
  }
}
