import { whole } from './report.js';

const WIDTH = 720;
const MARGIN = 16;
const BARS = { left: 196, width: 440, height: 13, step: 19 };
const GROUP_GAP = 14;
/** Mid-tones, since the page behind may be light or dark whatever the reader's system prefers. */
const COLORS = { text: '#747c86', ours: '#2f81d6', peer: '#9aa3ad', range: '#d9730d' };

const escaped = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const label = (x, y, text, more = '') => `<text x="${x}" y="${y}"${more}>${escaped(text)}</text>`;

function bar({ name, value, low, high, ours }, y, most) {
  const length = (amount) => Math.round((amount / most) * BARS.width);
  const [from, to] = [low, high].map((amount) => BARS.left + length(amount));
  const size = `width="${Math.max(1, length(value))}" height="${BARS.height}"`;
  const middle = y + BARS.height / 2;
  const range = `M${from} ${middle - 3}v6m0-3H${to}m0-3v6`;
  return [
    label(BARS.left - 8, y + 11, name, ' text-anchor="end"'),
    `<rect x="${BARS.left}" y="${y}" ${size} rx="2" fill="${ours ? COLORS.ours : COLORS.peer}"/>`,
    `<path d="${range}" fill="none" stroke="${COLORS.range}" stroke-width="1.5"/>`,
    label(to + 8, y + 11, whole(value)),
  ].join('');
}

/** The bar of a result of `interleave` over `drive`. */
export const rateBar = ({ name, rate, turns }) => ({
  name: name.replaceAll('`', ''),
  value: rate,
  low: Math.min(...turns.map((turn) => turn.rate)),
  high: Math.max(...turns.map((turn) => turn.rate)),
  ours: name.startsWith('Skein'),
});

/** An SVG of groups, each {name, bars} on its own scale. A bar is {name, value, low, high, ours}. */
export function plotBars({ title, note, groups }) {
  const parts = [label(MARGIN, 24, title, ' font-size="16" font-weight="600"')];
  parts.push(label(MARGIN, 43, note));
  let y = 46;
  for (const { name, bars } of groups) {
    y += GROUP_GAP;
    parts.push(label(MARGIN, y + 11, name, ' font-weight="600"'));
    const most = Math.max(...bars.map(({ high }) => high));
    for (const each of bars) parts.push(bar(each, (y += BARS.step), most));
    y += BARS.step;
  }
  const height = y + MARGIN / 2;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="${WIDTH}" height="${height}"`,
    ` viewBox="0 0 ${WIDTH} ${height}" font-family="system-ui, sans-serif" font-size="13"`,
    ` fill="${COLORS.text}">`,
    `<title>${escaped(title)}</title>`,
    ...parts,
    '</svg>\n',
  ].join('\n');
}
