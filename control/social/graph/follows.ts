// Follows, and the requests that stand in for them. The two never stand together.
import type { Drafts } from '../../store/lists/draft.js';
import { applyEdge, sidesOf, type Edge, type EdgeChange } from '../../store/lists/edges.js';
import { KINDS } from '../../store/lists/kinds.js';
import { Kind, type EntryRef } from '../../store/lists/list.js';
import { Guard } from '../../store/lists/queries.js';
import type { Asker } from '../writes/asker.js';
import type { Transaction, Write } from '../writes/write.js';
import type { Writer } from '../writes/writer.js';
import { changeEdges } from './edges.js';

export const REQUESTS = KINDS['outgoing-requests'];

/** It changes only under the locks of the follow's own lists. */
const requestOf = (edge: Edge): EntryRef => sidesOf(REQUESTS, edge)[0] as EntryRef;

export const isProtected = (drafts: Drafts, user: bigint): boolean =>
  ((drafts.list({ kind: Kind.followers, owner: user }).summary.guards ?? 0) & Guard.protected) !==
  0;

const needsLeave = (drafts: Drafts, { action, source, target }: EdgeChange): boolean =>
  action === 'create' &&
  source !== target &&
  isProtected(drafts, target) &&
  !drafts.holds({ kind: Kind.friends, owner: source, id: target });

/** A write that may change the follows of these edges and their requests. */
export function withRequests<T>(edges: readonly Edge[], apply: Write<T>['apply']): Write<T> {
  const { probes = [], peeks } = changeEdges(
    KINDS.friends,
    edges.map((edge) => ({ ...edge, action: 'create' })),
  );
  return { probes: [...probes, ...edges.flatMap((edge) => sidesOf(REQUESTS, edge))], peeks, apply };
}

/** Changes the follows, and ends their requests. */
export function replaceRequests(transaction: Transaction, changes: readonly EdgeChange[]): void {
  changeEdges(KINDS.friends, changes).apply(transaction);
  for (const edge of changes) {
    applyEdge(transaction.drafts, REQUESTS, { ...edge, action: 'destroy' }, 0);
  }
}

/** Each resolves once every later read sees it. */
export class Follows {
  constructor(private readonly writer: Writer) {}

  /** A user's own follow or unfollow. Tells whether it has left a request instead. */
  async ask(change: EdgeChange, asker: Asker): Promise<boolean> {
    if (await this.tryPlainly([change], asker, (drafts) => needsLeave(drafts, change)))
      return false;
    return this.writer.submit(
      withRequests([change], (transaction) => {
        const asks = needsLeave(transaction.drafts, change);
        if (asks) changeEdges(REQUESTS, [change]).apply(transaction);
        else replaceRequests(transaction, [change]);
        return asks;
      }),
      asker,
    );
  }

  /** Makes and ends follows, whoever is protected. */
  async change(changes: readonly EdgeChange[], asker: Asker): Promise<void> {
    if (await this.tryPlainly(changes, asker, () => false)) return;
    await this.writer.submit(
      withRequests(changes, (all) => replaceRequests(all, changes)),
      asker,
    );
  }

  /** With no such request, it changes nothing. */
  answer(request: Edge, accepted: boolean, asker: Asker): Promise<void> {
    return this.writer.submit(
      withRequests([request], (transaction) => {
        transaction.drafts.refuseWithheld(sidesOf(REQUESTS, request));
        if (!transaction.drafts.holds(requestOf(request))) return;
        replaceRequests(transaction, [{ ...request, action: accepted ? 'create' : 'destroy' }]);
      }),
      asker,
    );
  }

  /** Leaves a request as it is. */
  async removeFollower(follow: Edge, asker: Asker): Promise<void> {
    await this.writer.submit(changeEdges(KINDS.friends, [{ ...follow, action: 'destroy' }]), asker);
  }

  /** Most follows have nothing to do with a request, and so lock half as many lists. */
  private tryPlainly(
    changes: readonly EdgeChange[],
    asker: Asker,
    mustAsk: (drafts: Drafts) => boolean,
  ) {
    const write = changeEdges(KINDS.friends, changes);
    const requests = changes.map(requestOf);
    return this.writer.submit(
      {
        ...write,
        peeks: [...(write.peeks ?? []), ...requests],
        apply(transaction) {
          const { drafts } = transaction;
          if (mustAsk(drafts) || requests.some((request) => drafts.holds(request))) return false;
          write.apply(transaction);
          return true;
        },
      },
      asker,
    );
  }
}
