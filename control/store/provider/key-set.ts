// Which of the keys that an identity provider publishes may check a token, and by which algorithm.
import { createPublicKey, type KeyObject } from 'node:crypto';
import { z } from 'zod';
import { messageOf } from '../../base/errors.js';

// These are also in native/sk_provider.h.
const MOST_KEYS = 64;
const MOST_KID_BYTES = 255;
const RSA_BITS = { least: 2048, most: 8192 };

const PEM_BLOCK = /-----BEGIN ([A-Z\d ]+)-----[^-]+-----END \1-----/g;
const PRIVATE = 'it is a private key';

export interface PublicKey {
  algorithm: 'RS256' | 'ES256';
  /** Empty for a key that has none, which suits a token of any. */
  kid: string;
  key: KeyObject;
  /** The key and its kid, as the module is told of them. */
  id: string;
}

export interface KeySet {
  /** By id. */
  keys: Map<string, PublicKey>;
  /** Why each of the others was left out. */
  skipped: string[];
}

const Jwk = z.looseObject({
  kid: z.string().default(''),
  alg: z.string().optional(),
  use: z.string().optional(),
  key_ops: z.array(z.string()).optional(),
});
const Jwks = z.object({ keys: z.array(z.unknown()) });

function algorithmOf({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject) {
  const { namedCurve, modulusLength: bits = 0, publicExponent = 0n } = details ?? {};
  if (type === 'ec' && namedCurve === 'prime256v1') return 'ES256';
  if (type !== 'rsa') throw new Error(`it is ${namedCurve ?? type}, not RSA or P-256`);
  if (bits < RSA_BITS.least || bits > RSA_BITS.most) {
    throw new Error(`it has ${bits} bits, not ${RSA_BITS.least} to ${RSA_BITS.most}`);
  }
  if (publicExponent < 3n) throw new Error('its exponent lets anybody sign');
  return 'RS256';
}

function publicKey(key: KeyObject, kid: string): PublicKey {
  const spki = key.export({ type: 'spki', format: 'der' }).toString('base64url');
  const id = `${spki} ${Buffer.from(kid).toString('base64url')}`;
  return { algorithm: algorithmOf(key), kid, key, id };
}

function fromJwk(given: unknown): PublicKey {
  const jwk = Jwk.safeParse(given).data;
  if (!jwk) throw new Error('it is no JWK');
  const { kid, alg, use = 'sig', key_ops: operations = ['verify'] } = jwk;
  if ('d' in jwk) throw new Error(PRIVATE);
  if (use !== 'sig' || !operations.includes('verify')) throw new Error('it is not for signatures');
  if (Buffer.byteLength(kid) > MOST_KID_BYTES || /\p{Cs}/u.test(kid)) {
    throw new Error(`its kid is not text of at most ${MOST_KID_BYTES} bytes`);
  }
  const found = publicKey(createPublicKey({ key: jwk, format: 'jwk' }), kid);
  if (alg !== undefined && alg !== found.algorithm) {
    throw new Error(`its "alg" is not ${found.algorithm}`);
  }
  return found;
}

function fromPem([block, label = '']: RegExpExecArray): PublicKey {
  if (label.includes('PRIVATE')) throw new Error(PRIVATE);
  return publicKey(createPublicKey(block), '');
}

/** A provider may publish keys for other ends, so one that will not do spoils no other. */
function setOf<Entry>(entries: Entry[], read: (entry: Entry) => PublicKey): KeySet {
  const set: KeySet = { keys: new Map(), skipped: [] };
  for (const [index, entry] of entries.entries()) {
    try {
      if (set.keys.size === MOST_KEYS) throw new Error(`only ${MOST_KEYS} keys are used`);
      const key = read(entry);
      set.keys.set(key.id, key);
    } catch (error) {
      set.skipped.push(`key ${index + 1}: ${messageOf(error)}`);
    }
  }
  return set;
}

function jsonOf(text: string): unknown {
  try {
    // Trimming also drops a byte-order mark.
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

export function parseJwks(text: string): KeySet {
  const jwks = Jwks.safeParse(jsonOf(text)).data;
  if (!jwks) throw new Error('it is no JWKS, which is JSON with an array "keys"');
  return setOf(jwks.keys, fromJwk);
}

/** PEM public keys and certificates, a JWKS, or one JWK. */
export function parseKeyFile(text: string): KeySet {
  const json = jsonOf(text);
  if (json instanceof Object) return 'kty' in json ? setOf([json], fromJwk) : parseJwks(text);
  const blocks = [...text.matchAll(PEM_BLOCK)];
  if (blocks.length === 0) throw new Error('it is neither PEM nor JSON');
  return setOf(blocks, fromPem);
}

export function describeLack({ skipped }: KeySet): string {
  const causes = skipped.length > 0 ? ` (${skipped.slice(0, 5).join('; ')})` : '';
  return `it has no key for RS256 or ES256${causes}`;
}
