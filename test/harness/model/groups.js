// Notifications, from the acts that their owner is told of. An act is {type, subject, actor, at}.

const MOST_UNREAD = 100;

/** By latest activity. `at` is that of a group's latest act. */
export function groupActs(acts, mark = 0) {
  const groups = new Map();
  for (const { type, subject, actor, at } of acts.toSorted((a, b) => b.at - a.at)) {
    const key = `${type}:${subject}`;
    if (!groups.has(key))
      groups.set(key, { key, type, count: 0, users: [], unread: at > mark, at });
    const group = groups.get(key);
    if (++group.count <= 3) group.users.push(actor);
  }
  return [...groups.values()];
}

export const unreadAmong = (groups) =>
  Math.min(groups.filter(({ unread }) => unread).length, MOST_UNREAD);

/** What a model's group and the API's have in common. */
export const gistOf = ({ key, type, count, users, unread }) => ({
  key,
  type,
  count,
  users: users.map((user) => user.id ?? user),
  unread,
});
