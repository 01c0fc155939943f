import { webcrypto } from 'node:crypto';
import { errors, jwtVerify, SignJWT, type JWTPayload } from 'jose';
import { ApiError, messageOf } from '../../base/errors.js';
import { parseAppId, type IdSort } from '../../store/ids/text.js';
import type { Settings } from '../../base/settings/schema.js';

/** `user` is an id, as the application writes it. */
export type Bearer = { user: string } | { service: true };

const VERIFIED_TOKENS_KEPT = 20_000;
const LONGEST_TOKEN_KEPT = 2048;
const COMPACT_JWT = /^[\w-]+\.[\w-]+\.[\w-]+$/;

// These two are also in native/sk_token.h.
const SKEW_SECONDS = 30;
/** As milliseconds it is in 2001; as seconds, long after the year 9999 that stands for "never". */
const MILLISECOND_EXP = 1e12;

const badToken = (cause: string): ApiError =>
  new ApiError(401, 89, `Invalid or expired token: ${cause}.`);

export function signToken(secret: string, bearer: Bearer, ttlSeconds: number): Promise<string> {
  return new SignJWT('user' in bearer ? { sub: bearer.user } : { scope: 'service' })
    .setProtectedHeader({ alg: 'HS256', typ: 'JWT' })
    .setExpirationTime(Math.floor(Date.now() / 1000) + ttlSeconds)
    .sign(Buffer.from(secret));
}

function bearerOf({ scope, sub }: JWTPayload, sort: IdSort): Bearer {
  if (scope === 'service') return { service: true };
  if (typeof sub !== 'string' || parseAppId(sort, sub) === undefined)
    throw badToken('it needs "sub", an id as a string, or "scope": "service"');
  return { user: sub };
}

function checkAudience({ aud }: JWTPayload, audience: string): void {
  if (aud !== undefined && ![aud].flat().includes(audience)) {
    throw badToken(`its "aud" does not name "${audience}", the setting auth.audience`);
  }
}

/** jose allows the skew on both times, but a token must not outlive its own. */
function expiryOf({ exp = 0 }: JWTPayload): number {
  if (exp >= MILLISECOND_EXP) throw badToken('its "exp" is in milliseconds, and must be seconds');
  if (exp * 1000 <= Date.now()) throw badToken('"exp" claim timestamp check failed');
  return exp * 1000;
}

export class TokenVerifier {
  private readonly keys: Promise<webcrypto.CryptoKey>[];
  private readonly audience: string;
  private readonly sort: IdSort;
  /** Checking a signature costs a trip through the thread pool. */
  private readonly verified = new Map<string, { bearer: Bearer; expiresMs: number }>();

  constructor({
    secret,
    secondarySecret,
    auth,
    ids,
  }: Pick<Settings, 'secret' | 'secondarySecret' | 'auth' | 'ids'>) {
    this.sort = ids;
    this.audience = auth.audience;
    const hmac = { name: 'HMAC', hash: 'SHA-256' };
    this.keys = [secret, secondarySecret]
      .filter((each) => each !== undefined)
      .map((each) => webcrypto.subtle.importKey('raw', Buffer.from(each), hmac, false, ['verify']));
  }

  async verify(token: string): Promise<Bearer> {
    const known = this.verified.get(token);
    if (known && Date.now() < known.expiresMs) return known.bearer;

    if (!COMPACT_JWT.test(token)) throw badToken('it is not a signed JWT');
    const payload = await this.payloadOf(token);
    checkAudience(payload, this.audience);
    const expiresMs = expiryOf(payload);
    const bearer = bearerOf(payload, this.sort);
    if (token.length > LONGEST_TOKEN_KEPT) return bearer;
    if (this.verified.size >= VERIFIED_TOKENS_KEPT) this.verified.clear();
    this.verified.set(token, { bearer, expiresMs });
    return bearer;
  }

  private async payloadOf(token: string): Promise<JWTPayload> {
    const options = {
      algorithms: ['HS256'],
      requiredClaims: ['exp'],
      clockTolerance: SKEW_SECONDS,
    };
    let failure: unknown;
    for (const key of this.keys) {
      try {
        return (await jwtVerify(token, await key, options)).payload;
      } catch (error) {
        failure = error;
        if (!(error instanceof errors.JWSSignatureVerificationFailed)) break;
      }
    }
    throw badToken(messageOf(failure));
  }
}
