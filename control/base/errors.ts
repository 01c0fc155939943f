/** A failure that the caller is told about, with Twitter's error code where there is one. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: number,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const missing = (what: string): ApiError => new ApiError(400, 38, `${what} is missing.`);
export const invalid = (message: string): ApiError => new ApiError(400, 44, message);
export const forbidden = (message: string, code = 220): ApiError =>
  new ApiError(403, code, message);
export const notFound = (message: string, code = 34): ApiError => new ApiError(404, code, message);
export const unavailable = (message: string, cause?: unknown): ApiError =>
  new ApiError(503, 130, message, { cause });

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
