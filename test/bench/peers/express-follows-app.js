// The usual way to take a follow: one transaction that adds the edge and moves both counts.
import express from 'express';
import { createPool } from 'mysql2/promise';

const [port, socketPath, database] = process.argv.slice(2);
const pool = createPool({ socketPath, user: 'root', database, connectionLimit: 32 });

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

express()
  .disable('x-powered-by')
  .disable('etag')
  .post('/peer/friendships/create.json', async (request, response) => {
    const target = request.query.user_id;
    const connection = await pool.getConnection();
    try {
      await connection.beginTransaction();
      await follow(connection, request.get('x-skein-user'), target);
      await connection.commit();
    } catch (error) {
      await connection.rollback();
      throw error;
    } finally {
      connection.release();
    }
    response.json({ id_str: target, following: true });
  })
  .listen(Number(port), '127.0.0.1');
