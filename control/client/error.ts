interface Details {
  code?: number;
  retryAfter?: number;
  cause?: unknown;
}

export class SkeinError extends Error {
  override readonly name = 'SkeinError';
  /** The API's error code. Absent if something else answered, or nothing did. */
  readonly code: number | undefined;
  /** From Retry-After, in seconds. */
  readonly retryAfter: number | undefined;

  constructor(
    message: string,
    /** The HTTP status, or 0 if no whole answer came. */
    readonly status: number,
    { code, retryAfter, ...options }: Details = {},
  ) {
    super(message, options);
    this.code = code;
    this.retryAfter = retryAfter;
  }

  /** Whether the same request may succeed later. */
  get temporary(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}
