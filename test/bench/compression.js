// LZ4 beside gzip on post bodies, called as the service calls it: one post at a time.
import { deepEqual } from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { compressSync, uncompressSync } from 'lz4-napi';
import { postToRow } from '../../dist/social/posts/columns.js';
import { seededRandom } from '../harness/random.js';
import { figure, printReport, whole } from './rig/report.js';
import { median } from './rig/rounds.js';

const LENGTHS = [140, 500, 2000, 5000];
const POSTS = 2000;
const CODECS = {
  LZ4: { pack: compressSync, unpack: uncompressSync },
  gzip: { pack: gzipSync, unpack: gunzipSync },
};

/** The manual's paragraphs, without its tables and code. */
function prose() {
  const folder = new URL('../../docs/', import.meta.url);
  const pages = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.md'));
  const lines = pages.flatMap((name) => readFileSync(new URL(name, folder), 'utf8').split('\n'));
  return lines.filter((line) => /^[A-Za-z]/.test(line)).join(' ');
}

function microsecondsEach(inputs, work) {
  const started = performance.now();
  for (const input of inputs) work(input);
  return ((performance.now() - started) * 1000) / inputs.length;
}

const bytesOf = (buffers) => buffers.reduce((sum, { length }) => sum + length, 0);

export function run({ rounds = 5 }) {
  const [text, random] = [prose(), seededRandom('compression')];
  const rows = LENGTHS.flatMap((length) => {
    const plain = Array.from({ length: POSTS }, () => {
      const start = random.below(text.length - length);
      const post = {
        id: random.id(),
        author: random.id(),
        text: text.slice(start, start + length),
        mentions: [],
      };
      return Buffer.from(JSON.stringify(postToRow(post)));
    });
    return Object.entries(CODECS).map(([name, { pack, unpack }]) => {
      const packed = plain.map((bytes) => pack(bytes));
      deepEqual(
        packed.map((bytes) => unpack(bytes)),
        plain,
      );
      const time = (inputs, work) =>
        figure(median(Array.from({ length: rounds }, () => microsecondsEach(inputs, work))));
      const share = `${whole((100 * bytesOf(packed)) / bytesOf(plain))}%`;
      return [whole(length), name, share, time(plain, pack), time(packed, unpack)];
    });
  });
  printReport({
    title: 'Compressing a post',
    headings: ['characters', 'codec', 'size', 'µs to pack', 'µs to unpack'],
    rows,
    note: `Medians of ${rounds} passes over ${whole(POSTS)} posts of English prose.`,
  });
}
