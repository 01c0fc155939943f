export type FeedFormat = 'atom' | 'rss';

interface FeedRef {
  /** A name or an id, as in the path. */
  user: string;
  format: FeedFormat;
}

export const feedUrl = (publicUrl: string, user: string | bigint, format: FeedFormat): string =>
  `${publicUrl}/feeds/${encodeURIComponent(String(user))}.${format}`;

export const hubUrl = (publicUrl: string): string => `${publicUrl}/hub`;

/** The feed's own link stands first, as some subscribers read no other. */
export const linkHeader = (publicUrl: string, selfUrl: string): string =>
  `<${selfUrl}>; rel="self", <${hubUrl(publicUrl)}>; rel="hub"`;

/** Undefined unless the URL is one of this deployment's feeds. A query or fragment is ignored. */
export function parseTopic(publicUrl: string, url: string): FeedRef | undefined {
  try {
    const { origin, pathname } = new URL(url);
    const folder = new URL(`${publicUrl}/feeds/`).href;
    const address = origin + pathname;
    if (!address.startsWith(folder)) return undefined;
    const [, user, format] = /^([^/]+)\.(atom|rss)$/.exec(address.slice(folder.length)) ?? [];
    return user ? { user: decodeURIComponent(user), format: format as FeedFormat } : undefined;
  } catch {
    return undefined;
  }
}
