import { open } from 'node:fs/promises';

export const SLASHDOT_SIZE = { users: 82_168, rows: 948_464 };

/**
 * Yields [follower, followed] rows with Slashdot's shape at `scale` times its size: grouped by
 * follower, 8% self-loops, and a long tail under a few accounts with thousands of follows.
 */
export function* generateGraph(scale = 1) {
  const users = Math.ceil(SLASHDOT_SIZE.users * scale);
  const rows = SLASHDOT_SIZE.rows * scale;
  let seed = 2009;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const SKEW = 3.2;
  const OFFSET = 0.03;
  const popular = () => Math.floor(users * (OFFSET + (1 - OFFSET) * random()) ** SKEW);
  let written = 0;
  for (let follower = 0; follower < users; follower++) {
    const share = ((follower + 1) / users) ** (1 / SKEW);
    const due = Math.round((rows * Math.max(0, share - OFFSET)) / (1 - OFFSET));
    const followed = new Set(due > written ? [follower] : []);
    while (followed.size < Math.min(due - written, users / 2)) followed.add(popular());
    for (const id of [...followed].sort((a, b) => a - b)) yield [follower, id];
    written += followed.size;
  }
}

export async function writeLines(path, lines) {
  const file = await open(path, 'w');
  let text = '';
  for (const cells of lines) {
    text += `${cells.join('\t')}\n`;
    if (text.length < 1 << 20) continue;
    await file.appendFile(text);
    text = '';
  }
  await file.appendFile(text);
  await file.close();
}
