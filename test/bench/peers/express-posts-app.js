// The usual way to take a post: one transaction that stores it and moves its author's count.
import express from 'express';
import { createPool } from 'mysql2/promise';

const [port, socketPath, database] = process.argv.slice(2);
const pool = createPool({ socketPath, user: 'root', database, connectionLimit: 32 });

async function store(connection, author, text) {
  const [{ insertId }] = await connection.execute(
    'INSERT INTO posts (author, text, created_ms) VALUES (?, ?, ?)',
    [author, text, Date.now()],
  );
  await connection.execute(
    'INSERT INTO counts (id, posts) VALUES (?, 1) ON DUPLICATE KEY UPDATE posts = posts + 1',
    [author],
  );
  return insertId;
}

express()
  .disable('x-powered-by')
  .disable('etag')
  .post('/peer/statuses/update.json', express.json(), async (request, response) => {
    const [author, text] = [request.get('x-skein-user'), request.body.status];
    const connection = await pool.getConnection();
    try {
      await connection.beginTransaction();
      const id = await store(connection, author, text);
      await connection.commit();
      response.json({ id_str: String(id), text, user: { id_str: author } });
    } catch (error) {
      await connection.rollback();
      throw error;
    } finally {
      connection.release();
    }
  })
  .listen(Number(port), '127.0.0.1');
