/** A fault in the file or the options, found before anything is written. */
export class InputError extends Error {
  override readonly name = 'InputError';

  constructor(
    cause: string,
    readonly line?: number,
  ) {
    super(line === undefined ? cause : `line ${line}: ${cause}`);
  }
}

/** Shows a piece of the file in a message: short, and inert on a terminal. */
export function quote(text: string): string {
  const short = text.length > 60 ? `${text.slice(0, 57)}...` : text;
  return JSON.stringify(short).replace(/[\u007f-\u009f]/g, '?');
}
