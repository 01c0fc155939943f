// The usual way to take a like: one transaction that adds the row and moves the post's count.
import { serveTransactions } from './express-transactions.js';

serveTransactions('/peer/favorites/create.json', async (connection, user, { id }) => {
  const [{ affectedRows }] = await connection.execute(
    'INSERT IGNORE INTO likes (user, post, created_ms) VALUES (?, ?, ?)',
    [user, id, Date.now()],
  );
  if (affectedRows > 0)
    await connection.execute('UPDATE posts SET likes = likes + 1 WHERE id = ?', [id]);
  return { id_str: id, favorited: true };
});
