// The application of the moving guide in docs/app/import.md, as SQL for either server.
import { createHash } from 'node:crypto';

const uuidOf = (name) =>
  createHash('sha256')
    .update(name)
    .digest('hex')
    .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');

/** `ID.ada` is a UUID, the same on every run. */
export const ID = new Proxy({}, { get: (_, name) => uuidOf(name) });

export const TRICKY = ' Tabs\tand\nlines, "quotes", it\'s C:\\new \\N café 🧶 for @bob ';

const at = (minute) => `2024-01-01 10:${String(minute).padStart(2, '0')}:00.123456`;

const TABLES = {
  'users (id UUID, username TEXT, display_name TEXT, is_private BOOLEAN)': [
    [ID.ada, 'ada', 'Ada "Countess" L.', false],
    [ID.bob, 'bob', null, false],
    [ID.cyd, 'cyd', 'Çyd', true],
    [ID.dee, 'dee', 'Dee', false],
  ],
  'follows (follower_id UUID, followed_id UUID, accepted BOOLEAN, created_at MOMENT)': [
    [ID.bob, ID.cyd, true, at(2)],
    [ID.bob, ID.ada, true, at(1)],
    [ID.dee, ID.cyd, false, at(3)],
  ],
  'blocks (blocker_id UUID, blocked_id UUID, created_at MOMENT)': [[ID.ada, ID.dee, at(50)]],
  'posts (id UUID, author_id UUID, body TEXT, parent_id UUID, repost_of UUID, club_id UUID, created_at MOMENT, deleted_at MOMENT)':
    [
      [ID.reply, ID.cyd, 'For followers', ID.hello, null, null, at(11), null],
      [ID.hello, ID.ada, TRICKY, null, null, null, at(10), null],
      [ID.gone, ID.ada, 'Deleted', null, null, null, at(12), at(13)],
      [ID.notice, ID.dee, 'For the club', null, null, ID.open, at(14), null],
      [ID.secret, ID.ada, 'For members', null, null, ID.closed, at(15), null],
      [ID.repost, ID.bob, null, null, ID.notice, null, at(16), null],
    ],
  'likes (user_id UUID, post_id UUID, created_at MOMENT)': [
    [ID.bob, ID.hello, at(20)],
    [ID.dee, ID.hello, at(21)],
  ],
  'clubs (id UUID, is_private BOOLEAN)': [
    [ID.open, false],
    [ID.closed, true],
  ],
  'memberships (user_id UUID, club_id UUID, created_at MOMENT)': [
    [ID.ada, ID.closed, at(4)],
    [ID.cyd, ID.closed, at(5)],
    [ID.cyd, ID.open, at(6)],
  ],
};

const SERVERS = {
  postgres: { start: "SET TIME ZONE 'UTC'", uuid: 'uuid', moment: 'timestamptz' },
  mysql: {
    start: "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'NO_BACKSLASH_ESCAPES'",
    uuid: 'CHAR(36)',
    moment: 'TIMESTAMP(6) NULL',
  },
};

const literal = (value) =>
  typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value);

export function applicationSql(server) {
  const { start, uuid, moment } = SERVERS[server];
  const statements = Object.entries(TABLES).flatMap(([table, rows]) => [
    `CREATE TABLE ${table.replaceAll('UUID', uuid).replaceAll('MOMENT', moment)}`,
    `INSERT INTO ${table.split(' ')[0]} VALUES ${rows.map((row) => `(${row.map(literal)})`)}`,
  ]);
  return `${[start, ...statements].join(';\n')};\n`;
}
