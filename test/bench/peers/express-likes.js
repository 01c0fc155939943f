import { startExpressWriter } from './express.js';

const SCHEMA = [
  'CREATE DATABASE peer',
  `CREATE TABLE peer.likes (
    user BIGINT NOT NULL,
    post BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    PRIMARY KEY (user, post),
    KEY newest_likers (post, created_ms)
  ) ENGINE = InnoDB`,
  `CREATE TABLE peer.posts (
    id BIGINT NOT NULL PRIMARY KEY,
    likes BIGINT NOT NULL DEFAULT 0
  ) ENGINE = InnoDB`,
];

export async function startExpressLikes(session, posts) {
  const filled = [...SCHEMA, `INSERT INTO peer.posts (id) VALUES (${posts.join('),(')})`];
  return {
    ...(await startExpressWriter(session, 'express-likes-app.js', filled)),
    route: '/peer/favorites/create.json?id=',
    countQuery: 'SELECT COUNT(*) AS count FROM peer.likes',
  };
}
