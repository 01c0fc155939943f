import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

const RETRY_MS = 30;
const GIVE_UP_MS = 60_000;

const orLost = (reply) => reply.catch((error) => ({ text: error.message }));

/** Repeats one user's requests until their outcome is known. */
export class Sender {
  constructor({ site, tally }, user) {
    Object.assign(this, { site, tally, user });
  }

  async send(route, options) {
    const deadline = Date.now() + GIVE_UP_MS;
    // Each keeps to one service, so that some go on writing while the other is frozen.
    let viaNginx = Number(this.user) % 3 !== 0;
    for (let tries = 1; ; tries++) {
      const client = viaNginx ? this.site.stack.http : this.site.second.http;
      const reply = await orLost(client.post(`/1.1/${route}.json`, { as: this.user, ...options }));
      if (reply.status && reply.status !== 503) {
        this.tally('writes');
        return { ...reply, tries };
      }
      this.tally('writes retried');
      assert.ok(Date.now() < deadline, `${route} was never acknowledged: ${reply.text}`);
      // A try that nginx dropped may still be in the first service: queue up behind it there.
      if (!this.site.keepsToOneService && (reply.status || !viaNginx)) viaNginx = !viaNginx;
      await sleep(RETRY_MS);
    }
  }

  /** Runs an import again, as an operator would, until one run of it is done. */
  async import(query, rows) {
    const deadline = Date.now() + GIVE_UP_MS;
    const body = rows.map((row) => `${JSON.stringify(row)}\n`).join('');
    for (;;) {
      const last = await this.#runImport({ query, body });
      if (last.json?.state === 'done') return this.tally('imports');
      this.tally('imports repeated');
      assert.ok(Date.now() < deadline, `an import never ended: ${last.text}`);
      await sleep(RETRY_MS);
    }
  }

  async #runImport(upload) {
    const { admin } = this.site.stack;
    const accepted = await orLost(admin.post('/admin/import', upload));
    if (accepted.status !== 202) return accepted;
    for (;;) {
      const reply = await orLost(admin.get(`/admin/jobs/${accepted.json.job.id}`));
      if (reply.status !== 200 || ['done', 'failed'].includes(reply.json.state)) return reply;
      await sleep(RETRY_MS);
    }
  }
}
