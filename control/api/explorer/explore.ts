// Reads one page through nginx, as an application would, and says who answered and how fast.
import { stringify } from 'node:querystring';
import { z } from 'zod';
import type { Settings } from '../../base/settings/schema.js';
import { parseAppId } from '../../store/ids/text.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import type * as shapes from '../admin/shapes.js';
import {
  describeAccount,
  idOf,
  tiesToChannel,
  tiesToUser,
  type AccountSources,
  type Named,
} from './accounts.js';
import { askNginx } from './ask-nginx.js';
import { LISTINGS, type List, type Page } from './pages.js';

interface Question {
  list: List;
  owner: Named | { channel: string };
  /** By default the owner; or for a channel a service, which sees everything. */
  viewer?: Named;
  count: number;
  /** The `next` of the page before. */
  from?: bigint;
}

export type Sources = AccountSources & { settings: Settings; watchdog: Watchdog };

const Refusal = z.object({ errors: z.array(z.object({ message: z.string() })) });

function parsed<T>(body: string, read: (answer: unknown) => T): T | undefined {
  try {
    return read(JSON.parse(body));
  } catch {
    return undefined;
  }
}

function pathOf({ list, count, from }: Question, owner: string): string {
  const listing = LISTINGS[list];
  const query = stringify({
    ...(listing.owner && { [listing.owner]: owner }),
    count: String(count),
    ...listing.fixed,
    ...(from !== undefined && { [listing.from]: String(from) }),
  });
  return `/1.1/${listing.path}.json?${query}`;
}

async function withNames({ ids, users }: Sources, entries: Page['entries']) {
  const numbers = entries.map(({ id }) => parseAppId(ids.sort, id) as bigint);
  const loaded = await users.load(numbers);
  return entries.map((entry, at) => {
    return { ...entry, screenName: loaded[at]?.screenName, name: loaded[at]?.name };
  });
}

export async function explore(
  sources: Sources,
  question: Question,
): Promise<z.infer<typeof shapes.Explored>> {
  const { list, owner: asked, count } = question;
  const { watchdog } = sources;
  // An id needs no database, and nginx may answer without one.
  const find = async (named: Named) =>
    'id' in named ? named.id : watchdog.guard(() => idOf(sources, named));
  const ifKnown = <T>(read: () => Promise<T>) => watchdog.guard(read).catch(() => undefined);

  const owner = 'channel' in asked ? asked.channel : await find(asked);
  const user = 'channel' in asked ? undefined : owner;
  const viewer = question.viewer ? await find(question.viewer) : user;
  const { body, ...answer } = await askNginx(sources.settings, viewer, pathOf(question, owner));
  const page =
    answer.status === 200 ? parsed(body, (json) => LISTINGS[list].read(json, count)) : undefined;
  const complaint = () => parsed(body, (json) => Refusal.parse(json).errors[0]?.message);
  const entries = page?.entries ?? [];

  const describe = async (id: string | undefined) =>
    (id !== undefined && (await ifKnown(() => describeAccount(sources, id)))) || null;
  const readTies = () =>
    user === undefined
      ? tiesToChannel(sources, owner, viewer)
      : tiesToUser(sources, viewer ?? user, user);
  const [account, viewerAccount, ties = [], named] = await Promise.all([
    describe(user),
    describe(viewer === user ? undefined : viewer),
    ifKnown(readTies),
    list === 'followers' ? ifKnown(() => withNames(sources, entries)) : undefined,
  ]);
  return {
    user: user ?? null,
    account,
    channel: user === undefined ? owner : null,
    viewer: viewer ?? null,
    viewerAccount,
    ties,
    ...answer,
    error: page ? null : (complaint() ?? "The answer is not one of Skein's."),
    entries: named ?? entries,
    total: page?.total ?? null,
    next: page?.next ?? null,
  };
}
