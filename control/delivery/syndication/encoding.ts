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

/** UTF-32's first: one of them starts like UTF-16's. */
const MARKS = ['utf-32le', 'utf-32be', 'utf-16le', 'utf-16be', 'utf-8'].map((encoding) => ({
  encoding,
  mark: iconv.encode('\ufeff', encoding),
}));

const CHARSET = /;\s*charset\s*=\s*["']?([\w.:-]+)/i;
const DECLARATION = /^\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)/;

const DISAGREEMENT = 'The text and its bytes disagree.';

const isNarrow = (encoding: string): boolean =>
  iconv.encode('<?>', encoding).toString('latin1') === '<?>';

/** What the document or its server declares, in the order of RFC 7303. */
function encodingOf(body: Buffer, contentType: string): string {
  const marked = MARKS.find(({ mark }) => mark.equals(body.subarray(0, mark.length)));
  // A declaration is ASCII, which UTF-16 and UTF-32 pad with zeros.
  const head = body.toString('latin1', 0, 1024).replaceAll('\0', '');
  return marked?.encoding ?? (CHARSET.exec(contentType) ?? DECLARATION.exec(head))?.[1] ?? 'utf-8';
}

/** No multi-byte character of these encodings holds the byte of a bracket. */
function countBrackets(body: Buffer, text: string): Decoded['bytesOf'] {
  const brackets = /[<>]/g;
  let byte = -1;
  return (index) => {
    while (brackets.lastIndex <= index) {
      const bracket = brackets.exec(text)?.[0];
      byte = bracket ? body.indexOf(bracket.charCodeAt(0), byte + 1) : -1;
      if (byte < 0) throw new Error(DISAGREEMENT);
    }
    return [byte, byte + 1];
  };
}

function measure(body: Buffer, text: string, encoding: string): Decoded['bytesOf'] {
  let [done, byte] = [0, 0];
  return (index) => {
    byte += iconv.encode(text.slice(done, index), encoding).length;
    done = index;
    const bracket = iconv.encode(text.charAt(index), encoding);
    const end = byte + bracket.length;
    if (!bracket.equals(body.subarray(byte, end))) throw new Error(DISAGREEMENT);
    return [byte, end];
  };
}

/** The text serves only to find places in the bytes. Throws if the encoding is unknown. */
export function decodeXml(body: Buffer, contentType: string): Decoded {
  const encoding = encodingOf(body, contentType);
  const text = iconv.decode(body, encoding, { stripBOM: false });
  return {
    text,
    bytesOf: isNarrow(encoding) ? countBrackets(body, text) : measure(body, text, encoding),
  };
}
