import { startExpressWriter } from './express.js';

const SCHEMA = [
  'CREATE DATABASE peer',
  `CREATE TABLE peer.follows (
    follower BIGINT NOT NULL,
    followed BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    PRIMARY KEY (follower, followed),
    KEY newest_followers (followed, created_ms),
    KEY newest_friends (follower, created_ms)
  ) ENGINE = InnoDB`,
  `CREATE TABLE peer.counts (
    id BIGINT NOT NULL PRIMARY KEY,
    followers BIGINT NOT NULL,
    friends BIGINT NOT NULL
  ) ENGINE = InnoDB`,
];

export async function startExpressFollows(session) {
  return {
    ...(await startExpressWriter(session, 'express-follows-app.js', SCHEMA)),
    route: '/peer/friendships/create.json?user_id=',
    countQuery: 'SELECT COUNT(*) AS count FROM peer.follows',
  };
}
