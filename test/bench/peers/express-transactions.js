import express from 'express';
import { createPool } from 'mysql2/promise';

/** Serves one route, on the port and the database of the arguments, with a transaction each. */
export function serveTransactions(path, work) {
  const [port, socketPath, database] = process.argv.slice(2);
  const pool = createPool({ socketPath, user: 'root', database, connectionLimit: 32 });
  express()
    .disable('x-powered-by')
    .disable('etag')
    .post(path, async (request, response) => {
      const connection = await pool.getConnection();
      let answer;
      try {
        await connection.beginTransaction();
        answer = await work(connection, request.get('x-skein-user'), request.query);
        await connection.commit();
      } catch (error) {
        await connection.rollback();
        throw error;
      } finally {
        connection.release();
      }
      response.json(answer);
    })
    .listen(Number(port), '127.0.0.1');
}
