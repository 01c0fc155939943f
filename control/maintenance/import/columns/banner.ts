import { InputError, quote } from '../input-error.js';
import type { Row } from '../text/lines.js';
import { isCommentRow } from './header.js';

/** What the first line of a Matrix Market or KONECT file declares. */
interface Banner {
  /** Whether the file is in one of the two formats. */
  isGraph: boolean;
  symmetric: boolean;
  /** Matrix Market's size line, which looks like an edge, and the rows it promises. */
  size?: { row: Row; entries: number };
}

export function readBanner(head: Row[]): Banner {
  const first = head[0]?.cells.join(' ') ?? '';
  if (!/^%+\s*MatrixMarket\b/i.test(first))
    return {
      isGraph: /^%\s*(?:a?sym|bip)\s/.test(first),
      symmetric: /^%\s*sym\s+\w*weighted/.test(first),
    };
  if (!/\bcoordinate\b/i.test(first)) {
    throw new InputError('only the coordinate form of Matrix Market lists edges', head[0]?.line);
  }
  const row = head.find((candidate) => !isCommentRow(candidate));
  const text = row?.cells.join(' ').trim() ?? '';
  const entries = /^\d+\s+\d+\s+(\d+)$/.exec(text)?.[1];
  if (!row || entries === undefined) {
    throw new InputError(
      `expected Matrix Market's size line (rows, columns, entries), found ${quote(text)}`,
      row?.line,
    );
  }
  return {
    isGraph: true,
    symmetric: /symmetric|hermitian/i.test(first),
    size: { row, entries: Number(entries) },
  };
}
