import iconv from 'iconv-lite';

export interface Decoded {
  /** With its byte-order mark, if it has one. */
  text: string;
  /**
   * Where the `<` or `>` at an index of the text lies in the bytes. Ask in ascending order.
   * Cutting there spares encoding the text again, which could alter it.
   */
  bytesOf: (index: number) => [start: number, end: number];
}

const WIDE_STARTS: [hex: RegExp, encoding: string][] = [
  [/^(fffe0000|3c000000)/, 'utf-32le'],
  [/^(0000feff|0000003c)/, 'utf-32be'],
  [/^(fffe|..00)/, 'utf-16le'],
  [/^(feff|00)/, 'utf-16be'],
];

const isNarrow = (label: string): boolean =>
  iconv.encodingExists(label) && iconv.encode('<?>', label).toString('latin1') === '<?>';

/** The order of RFC 7303. A label that is unknown, or that the bytes belie, is passed over. */
function encodingOf(body: Buffer, contentType: string): string {
  const start = body.toString('hex', 0, 4);
  if (start.startsWith('efbbbf')) return 'utf-8';
  const labels = [
    /;\s*charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1],
    /^<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)/.exec(body.toString('latin1', 0, 200))?.[1],
  ];
  const wide = WIDE_STARTS.find(([pattern]) => pattern.test(start))?.[1];
  return wide ?? labels.find((label) => label !== undefined && isNarrow(label)) ?? 'utf-8';
}

/** No multi-byte character of these encodings holds the byte of a bracket. */
function countBrackets(body: Buffer, text: string): Decoded['bytesOf'] {
  const brackets = /[<>]/g;
  let byte = -1;
  return (index) => {
    while (brackets.lastIndex <= index) {
      const bracket = brackets.exec(text)?.[0];
      byte = bracket ? body.indexOf(bracket.charCodeAt(0), byte + 1) : -1;
      if (byte < 0) throw new Error('The text and its bytes disagree.');
    }
    return [byte, byte + 1];
  };
}

function measure(text: string, encoding: string): Decoded['bytesOf'] {
  const width = iconv.encode('<', encoding).length;
  let [done, byte] = [0, 0];
  return (index) => {
    byte += iconv.encode(text.slice(done, index), encoding).length;
    done = index;
    return [byte, byte + width];
  };
}

export function decodeXml(body: Buffer, contentType: string): Decoded {
  const encoding = encodingOf(body, contentType);
  const text = iconv.decode(body, encoding, { stripBOM: false });
  return {
    text,
    bytesOf: isNarrow(encoding) ? countBrackets(body, text) : measure(text, encoding),
  };
}
