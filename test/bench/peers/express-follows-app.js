// The usual way to take a follow: one transaction that adds the edge and moves both counts.
import { serveTransactions } from './express-transactions.js';

async function follow(connection, source, target) {
  const [{ affectedRows }] = await connection.execute(
    'INSERT IGNORE INTO follows (follower, followed, created_ms) VALUES (?, ?, ?)',
    [source, target, Date.now()],
  );
  if (affectedRows === 0) return;
  const rows = [
    [source, 0, 1],
    [target, 1, 0],
  ];
  // Locking in order of id rules out deadlocks.
  if (BigInt(source) > BigInt(target)) rows.reverse();
  await connection.execute(
    `INSERT INTO counts (id, followers, friends) VALUES (?, ?, ?), (?, ?, ?)
     ON DUPLICATE KEY UPDATE
       followers = followers + VALUES(followers), friends = friends + VALUES(friends)`,
    rows.flat(),
  );
}

serveTransactions('/peer/friendships/create.json', async (connection, user, { user_id }) => {
  await follow(connection, user, user_id);
  return { id_str: user_id, following: true };
});
