import { until } from '../harness/until.js';

/** Checks that a read sends these gets, each round's before any of them is answered, and no more. */
export async function takesRounds(t, { node, read }, rounds, ids) {
  const held = [];
  let due = 0;
  node.commands = [];
  node.reply = (text) => (due-- > 0 ? text : new Promise((go) => held.push(() => go(text))));
  const reading = read();
  for (const round of rounds) {
    await until(() => node.commands.length >= round.length && held.length > 0, `gets of ${round}`);
    const sent = node.commands.splice(0).map((line) => line.replace(/^mg sk1:\w+:| c k/g, ''));
    t.strictSame(sent.sort(), round);
    due = round.length - 1;
    held.pop()();
  }
  node.reply = (text) => text;
  t.strictSame([await reading, node.commands], [ids, []]);
}
