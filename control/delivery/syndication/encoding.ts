import iconv from 'iconv-lite';

interface Decoded {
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

/** What the document or its server declares, in the order of RFC 7303. */
function encodingOf(body: Buffer, contentType: string): string {
  const marked = MARKS.find(({ mark }) => mark.equals(body.subarray(0, mark.length)));
  // A declaration is ASCII, which UTF-16 and UTF-32 pad with zeros.
  const head = body.toString('latin1', 0, 1024).replaceAll('\0', '');
  return marked?.encoding ?? (CHARSET.exec(contentType) ?? DECLARATION.exec(head))?.[1] ?? 'utf-8';
}

/** The bracket's one form: its ASCII byte, which UTF-16 and UTF-32 pad with zeros. */
function formOf(bracket: string, encoding: string): Buffer | undefined {
  const form = iconv.encode(bracket, encoding);
  return form.toString('latin1').replaceAll('\0', '') === bracket ? form : undefined;
}

/** The text serves only to find places in the bytes. Throws if the encoding is unknown. */
export function decodeXml(body: Buffer, contentType: string): Decoded {
  const encoding = encodingOf(body, contentType);
  const text = iconv.decode(body, encoding, { stripBOM: false });
  const forms = new Map(['<', '>'].map((bracket) => [bracket, formOf(bracket, encoding)]));
  const brackets = /[<>]/g;
  let [start, end] = [0, 0];

  // No other character holds a bracket's form at a code unit's start, so the two count alike.
  function bytesOf(index: number): [number, number] {
    while (brackets.lastIndex <= index) {
      const form = forms.get(brackets.exec(text)?.[0] ?? '');
      start = form ? body.indexOf(form, end) : -1;
      while (form && start % form.length > 0) start = body.indexOf(form, start + 1);
      if (!form || start < 0) throw new Error('The text and its bytes disagree.');
      end = start + form.length;
    }
    return [start, end];
  }
  return { text, bytesOf };
}
