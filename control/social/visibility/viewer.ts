// What the setting `reads` lets a token read. The module's form is in ngx_http_skein_source.c.
import { ApiError, forbidden } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';

export type Role = 'anyone' | 'user' | 'service';

/** Who reads a list or a timeline: those whom `reads` admits, its owner alone, or a service. */
export type Readers = 'setting' | 'owner' | 'service';

const REFUSALS: Record<Readers, string> = {
  setting: "A user's token reads only that user's own lists.",
  owner: 'Only its owner may read this.',
  service: 'This needs a service token.',
};

export const noToken = (): ApiError =>
  new ApiError(401, 215, 'This needs a token, sent as "Authorization: Bearer TOKEN".');

/** Feeds and the hub show posts to people who have no token. */
export const isOpenToAll = ({ reads }: Pick<Settings, 'reads'>): boolean => reads === 'public';

/** The one for whom a read is made. Each `must` throws a 401 or a 403. */
export class Viewer {
  /** Sees all that is shown to anybody. */
  static readonly service = new Viewer('owner', 'service');
  /** The reader of a feed or of a hub's delivery, where `isOpenToAll`. */
  static readonly public = new Viewer('public', 'anyone');

  constructor(
    private readonly reads: Settings['reads'],
    protected readonly role: Role,
    /** The token's user, or the one a service acts for. */
    readonly user?: bigint,
  ) {}

  /** A user, of what is delivered to them. */
  static recipient(user: bigint): Viewer {
    return new Viewer('token', 'user', user);
  }

  /** A service that acts for nobody. */
  get seesAll(): boolean {
    return this.role === 'service' && this.user === undefined;
  }

  get readsOwnOnly(): boolean {
    return this.reads === 'owner' && this.role !== 'service';
  }

  /** The same viewer, of a home or of mentions: `reads` keeps nobody from what comes to them. */
  get asRecipient(): Viewer {
    return new Viewer('token', this.role, this.user);
  }

  private get isAdmitted(): boolean {
    return this.reads === 'public' || this.role !== 'anyone';
  }

  mayRead(readers: Readers, owner: bigint): boolean {
    if (readers === 'service') return this.role === 'service';
    if (readers === 'owner' || this.readsOwnOnly) return owner === this.user;
    return this.isAdmitted;
  }

  /** Whether `reads` lets this viewer ask for anything, so it goes before a name is looked up. */
  mustBeAdmitted(): void {
    if (!this.isAdmitted) throw noToken();
  }

  /** For a page that mixes authors. */
  mustReadOthers(): void {
    if (this.readsOwnOnly) throw forbidden(REFUSALS.setting);
  }

  /** Passes if the viewer may read what any one of the owners has. */
  mustRead(readers: Readers, ...owners: bigint[]): void {
    if (owners.some((owner) => this.mayRead(readers, owner))) return;
    throw this.role === 'anyone' ? noToken() : forbidden(REFUSALS[readers]);
  }
}
