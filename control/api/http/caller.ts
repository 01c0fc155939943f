import type { Request } from 'express';
import { forbidden, invalid, missing } from '../../base/errors.js';
import type { Asker } from '../../social/writes/asker.js';
import { ID_RULE } from '../../store/ids/text.js';
import type { Settings } from '../../base/settings/schema.js';
import { noToken, Viewer, type Role } from '../../social/visibility/viewer.js';
import type { TokenVerifier, Verdict } from './tokens.js';

type Policy = Pick<Settings, 'reads' | 'writes'>;

/**
 * Who may call a route. `reader`: whoever the setting `reads` admits. `token`: any token. `user`: a
 * user, or a service that acts for one. `writer`: the same, if the setting `writes` admits them.
 * `stream`: as `user`, and the token may be in the query. The admin port checks `admin` itself.
 */
export type Access =
  'none' | 'reader' | 'token' | 'user' | 'writer' | 'stream' | 'service' | 'admin';

export function bearerToken(request: Request): string | undefined {
  const match = /^bearer(?: +(.*))?$/i.exec(request.headers.authorization ?? '');
  return match ? (match[1] ?? '') : undefined;
}

/** Who is asking, and what they may do beyond reading. Each check throws a 401 or a 403. */
export class Caller extends Viewer implements Asker {
  private constructor(
    private readonly request: Request,
    private readonly policy: Policy,
    role: Role,
    user?: bigint,
    /** Whether its token is still good, for what outlasts a request. */
    readonly holds: Verdict['holds'] = () => false,
  ) {
    super(policy.reads, role, user);
  }

  /** Where no token is looked at. */
  static unnamed(request: Request): Caller {
    return new Caller(request, { reads: 'token', writes: 'service' }, 'anyone');
  }

  /** A token that is sent is always checked, even where none is needed. */
  static async of(
    request: Request,
    tokens: TokenVerifier,
    policy: Policy & Pick<Settings, 'ids'>,
    parseUser: (text: string) => bigint | undefined,
  ): Promise<Caller> {
    const token = bearerToken(request);
    if (token === undefined) return new Caller(request, policy, 'anyone');
    const { bearer, holds } = await tokens.verify(token);

    const header = request.get('x-skein-user');
    // Node reads each byte of a header as a character.
    const actingFor =
      header === undefined ? undefined : parseUser(Buffer.from(header, 'latin1').toString());
    if (header !== undefined && actingFor === undefined) {
      throw invalid(`X-Skein-User must be ${ID_RULE[policy.ids]}.`);
    }
    if ('service' in bearer) return new Caller(request, policy, 'service', actingFor, holds);
    const user = parseUser(bearer.user);
    if (actingFor !== undefined && actingFor !== user) {
      throw forbidden('Only a service token can act for another user.');
    }
    return new Caller(request, policy, 'user', user, holds);
  }

  /** Whether it has hung up, or has been given a 503 for work that is still under way. */
  get hasLeft(): boolean {
    const { socket, res } = this.request;
    return !socket.writable || res?.writableEnded === true;
  }

  get isService(): boolean {
    return this.role === 'service';
  }

  mustHave(access: Access): void {
    if (access === 'none' || access === 'admin') return;
    if (access === 'reader') return this.mustBeAdmitted();
    if (this.role === 'anyone') throw noToken();
    const forService =
      access === 'service' || (access === 'writer' && this.policy.writes === 'service');
    if (forService && !this.isService) throw forbidden('This needs a service token.');
    if (access !== 'token' && access !== 'service') this.self();
  }

  self(): bigint {
    if (this.role === 'anyone') throw noToken();
    if (this.user === undefined) throw missing('The X-Skein-User header');
    return this.user;
  }
}
