// What `skein import` prints.
import { quote } from '../maintenance/import/input-error.js';
import type { Progress, Result, Summary } from '../maintenance/import/report.js';

const LOG_INTERVAL_MS = 5000;

const figure = (count: number) => count.toLocaleString('en-US');

function describeProgress(progress: Progress): string {
  if (progress.phase === 'waiting') return 'Waiting for an earlier import';
  if (progress.phase === 'checking') return `Checking: ${figure(progress.rows)} rows`;
  const percent = Math.floor((100 * progress.done) / Math.max(progress.total, 1));
  return `Loading: ${figure(progress.done)} of ${figure(progress.total)} (${percent}%)`;
}

/** One line rewritten on a terminal; in a log, a line now and then. */
export function progressPrinter() {
  const { stderr } = process;
  const redraw = (text: string) => stderr.isTTY && stderr.write(`\r\x1b[K${text}`);
  let printedAt = Date.now();
  return {
    show: (progress: Progress) => {
      redraw(describeProgress(progress));
      if (stderr.isTTY || Date.now() - printedAt < LOG_INTERVAL_MS) return;
      printedAt = Date.now();
      console.error(describeProgress(progress));
    },
    clear: () => redraw(''),
  };
}

function describeUnread({ unread, header }: Summary['read_as']): string {
  const names = unread.map((name) => (header ? quote(name) : `column ${name}`));
  return names.length > 0 ? `Not read: ${names.join(', ')}.\n` : '';
}

function describeSummary({ read_as: reading, ...summary }: Summary): string {
  const columns = Object.entries(reading.columns).map(([field, column]) => {
    const name = reading.header?.[column - 1];
    if (!reading.separator) return `${field} in ${JSON.stringify(name)}`;
    return `${field} in column ${column}${name ? ` (${JSON.stringify(name)})` : ''}`;
  });
  if (reading.mirrored) columns.push('mirrored');
  if (reading.encoding !== 'utf-8') columns.push(`as ${reading.encoding}`);
  const counts = [`${figure(summary.added)} added`, `${figure(summary.existing)} already there`];
  if (summary.kind === 'follows' || summary.self_loops) {
    counts.push(`${figure(summary.self_loops)} self-loops skipped`);
  }
  const remarks = {
    'skipped for a block': summary.blocked,
    'skipped for a suspended or erased user': summary.withheld,
    'skipped as deleted': summary.deleted,
    'skipped as private': summary.private,
    'skipped for having no screen name': summary.unnamed,
    'kept another screen name': summary.kept_names,
    'made protected': summary.protected,
    'kept protected, though public in the file': summary.kept_protected,
    'reactions to unknown posts skipped': summary.missing_posts,
    'replies to unknown posts added as plain posts': summary.missing_parents,
    'earlier replies linked': summary.linked_replies,
    'earlier replies to closed posts left as they were, unlinked': summary.unlinked_replies,
    'skipped to keep a closed channel closed': summary.closed,
    'skipped for the limits on lists': summary.over_limit,
    'skipped as private, since the list is public here': summary.private_members,
    'reposts of unknown posts skipped': summary.missing_originals,
  };
  for (const [remark, count] of Object.entries(remarks)) {
    if (count) counts.push(`${figure(count)} ${remark}`);
  }
  return (
    `Read ${figure(summary.rows)} row${summary.rows === 1 ? '' : 's'}: ${columns.join(', ')}.\n` +
    describeUnread(reading) +
    `Imported ${summary.kind}: ${counts.join(', ')}.`
  );
}

export const describeResult = (result: Result): string =>
  'tables' in result
    ? `Restored a snapshot of ${figure(result.rows)} rows.`
    : describeSummary(result);
