// Loaded into the control service: appends the name of every result column to a file.
import { appendFileSync } from 'node:fs';
import mysql from 'mysql2';

const { query } = mysql.PoolConnection.prototype;

mysql.PoolConnection.prototype.query = function (...args) {
  return query.apply(this, args).on('fields', (fields = []) => {
    appendFileSync(process.env.COLUMN_NAMES_FILE, fields.map(({ name }) => `${name}\n`).join(''));
  });
};
