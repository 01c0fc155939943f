import { webcrypto, type KeyObject } from 'node:crypto';
import {
  decodeProtectedHeader,
  errors,
  jwtVerify,
  SignJWT,
  type JWTPayload,
  type JWTVerifyOptions,
} from 'jose';
import { ApiError, messageOf, unavailable } from '../../base/errors.js';
import { parseAppId, type IdSort } from '../../store/ids/text.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Provider } from '../../store/provider/provider.js';

/** `user` is an id, as the application writes it. */
export type Bearer = { user: string } | { service: true };

export interface Verdict {
  bearer: Bearer;
  /** Whether the token and the key that signed it both last at this time. */
  holds: (nowMs: number) => boolean;
}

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

/** `otherwise` ends the refusal. */
function userOf(payload: JWTPayload, sort: IdSort, claim: string, otherwise = ''): Bearer {
  const user = payload[claim];
  if (typeof user === 'string' && parseAppId(sort, user) !== undefined) return { user };
  const cure =
    sort === 'number' && typeof user === 'string'
      ? '; any but a number needs the setting ids=text'
      : '';
  throw badToken(`it needs "${claim}", an id as a string${otherwise}${cure}`);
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

/** Nothing in it has been checked. */
function headerOf(token: string): Record<string, unknown> {
  if (!COMPACT_JWT.test(token)) throw badToken('it is not a signed JWT');
  try {
    return decodeProtectedHeader(token);
  } catch (error) {
    throw badToken(messageOf(error));
  }
}

/** The first of the keys that signed the token, and its claims. Undefined if none did. */
async function findSigner<Signer extends { key: KeyObject | webcrypto.CryptoKey }>(
  token: string,
  signers: Signer[],
  options: JWTVerifyOptions,
) {
  for (const signer of signers) {
    try {
      const lenient = { ...options, clockTolerance: SKEW_SECONDS };
      return { signer, payload: (await jwtVerify(token, signer.key, lenient)).payload };
    } catch (error) {
      if (!(error instanceof errors.JWSSignatureVerificationFailed)) {
        throw badToken(messageOf(error));
      }
    }
  }
  return undefined;
}

async function judgeProviders(
  provider: Provider,
  sort: IdSort,
  token: string,
  { alg, kid, crit }: Record<string, unknown>,
): Promise<Verdict> {
  if (crit !== undefined) throw badToken('its header has "crit"');
  if (kid !== undefined && typeof kid !== 'string') throw badToken('its "kid" is no string');
  const { issuer, audience, userClaim } = provider.rules;
  const options = { algorithms: [String(alg)], requiredClaims: ['iss', 'aud', 'exp'] };
  // The token's "alg" only picks among keys, each of which has one algorithm.
  const suitable = () =>
    [...(provider.keys?.values() ?? [])].filter(
      (key) => key.algorithm === alg && (kid === undefined || key.kid === '' || key.kid === kid),
    );

  const tried = suitable();
  let signed = await findSigner(token, tried, options);
  if (!signed && !tried.some((key) => key.kid === kid)) {
    await provider.lookAgain();
    const untried = suitable().filter(({ id }) => !tried.some((key) => key.id === id));
    signed = await findSigner(token, untried, options);
  }
  if (!provider.keys) throw unavailable("The identity provider's keys have not been fetched yet.");
  if (!signed || !provider.keys.has(signed.signer.id)) {
    throw badToken('no key of the identity provider made its signature');
  }

  const { payload } = signed;
  if (payload.iss !== issuer) {
    throw badToken(`its "iss" is not "${issuer}", the setting auth.issuer`);
  }
  checkAudience(payload, audience);
  const [expiresMs, keyId] = [expiryOf(payload), signed.signer.id];
  return {
    bearer: userOf(payload, sort, userClaim),
    holds: (nowMs) => nowMs < expiresMs && provider.keys?.has(keyId) === true,
  };
}

export class TokenVerifier {
  private readonly secrets: Promise<{ key: webcrypto.CryptoKey }[]>;
  private readonly audience: string;
  private readonly sort: IdSort;
  /** Checking a signature costs a trip through the thread pool. */
  private readonly verified = new Map<string, Verdict>();

  constructor(
    {
      secret,
      secondarySecret,
      auth,
      ids,
    }: Pick<Settings, 'secret' | 'secondarySecret' | 'auth' | 'ids'>,
    private readonly provider?: Provider,
  ) {
    this.audience = auth.audience;
    this.sort = ids;
    const hmac = { name: 'HMAC', hash: 'SHA-256' };
    this.secrets = Promise.all(
      [secret, secondarySecret]
        .filter((each) => each !== undefined)
        .map(async (each) => ({
          key: await webcrypto.subtle.importKey('raw', Buffer.from(each), hmac, false, ['verify']),
        })),
    );
  }

  async verify(token: string): Promise<Verdict> {
    const known = this.verified.get(token);
    if (known?.holds(Date.now())) return known;

    const verdict = await this.judge(token);
    if (token.length > LONGEST_TOKEN_KEPT) return verdict;
    if (this.verified.size >= VERIFIED_TOKENS_KEPT) this.verified.clear();
    this.verified.set(token, verdict);
    return verdict;
  }

  private judge(token: string): Promise<Verdict> {
    const header = headerOf(token);
    if (header.alg !== 'RS256' && header.alg !== 'ES256') return this.judgeOwn(token);
    if (this.provider) return judgeProviders(this.provider, this.sort, token, header);
    throw badToken(`its "alg" is ${header.alg}, which needs auth.jwksUrl or auth.publicKeyFile`);
  }

  private async judgeOwn(token: string): Promise<Verdict> {
    const options = { algorithms: ['HS256'], requiredClaims: ['exp'] };
    const { payload } = (await findSigner(token, await this.secrets, options)) ?? {};
    if (!payload) throw badToken('signature verification failed');
    checkAudience(payload, this.audience);
    const expiresMs = expiryOf(payload);
    const isService = payload.scope === 'service';
    return {
      bearer: isService
        ? { service: true }
        : userOf(payload, this.sort, 'sub', ', or "scope": "service"'),
      holds: (nowMs) => nowMs < expiresMs,
    };
  }
}
