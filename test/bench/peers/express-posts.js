import { startExpressWriter } from './express.js';

const SCHEMA = [
  'CREATE DATABASE peer',
  `CREATE TABLE peer.posts (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    author BIGINT NOT NULL,
    text TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    KEY by_author (author, id)
  ) ENGINE = InnoDB CHARACTER SET utf8mb4`,
  'CREATE TABLE peer.counts (id BIGINT NOT NULL PRIMARY KEY, posts BIGINT NOT NULL) ENGINE = InnoDB',
];

export async function startExpressPosts(session) {
  return {
    ...(await startExpressWriter(session, 'express-posts-app.js', SCHEMA)),
    route: '/peer/statuses/update.json',
    countQuery: 'SELECT COUNT(*) AS count FROM peer.posts',
  };
}
