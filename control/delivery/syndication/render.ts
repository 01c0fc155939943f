import { createdMs, type Status } from '../../social/posts/post.js';
import type { Profile } from '../../social/users/users.js';
import { hubUrl, type FeedFormat } from './urls.js';

export interface Feed {
  publicUrl: string;
  selfUrl: string;
  format: FeedFormat;
  author: Profile & { id: bigint };
  /** Gives the author's id, or a reposted one's, as the application writes it. */
  show?: (id: bigint) => string;
  /** Newest first. */
  statuses: readonly Status[];
  /** The authors of reposted posts. One who is absent is shown by id. */
  reposted?: ReadonlyMap<bigint, Profile>;
}

interface Entry {
  url: string;
  text: string;
  date: Date;
  /** Later only if its text was edited since. */
  updated: Date;
}

/** Part of every ETag. Raise it when the same posts come to be rendered otherwise. */
export const LAYOUT = 1;

const TITLE_LENGTH = 80;
const NOT_IN_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const REFERENCES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\r': '&#13;',
};

const escape = (text: string): string =>
  text.replace(NOT_IN_XML, '\ufffd').replace(/[&<>"\r]/g, (one) => REFERENCES[one] ?? one);

const element = (name: string, text: string, attributes = ''): string =>
  `<${name}${attributes}>${escape(text)}</${name}>`;

const link = (name: string, rel: string, url: string): string =>
  `<${name} rel="${rel}" href="${escape(url)}"/>`;

/** Readers take an RSS description for HTML, so it is escaped once more. */
const asHtml = (text: string): string =>
  escape(text.replace(/\r\n?/g, '\n')).replace(/\n/g, '<br>');

/** RSS does not say whether a title is HTML, and readers differ. This one is the same either way. */
const withoutMarkup = (text: string): string =>
  text
    .replace(/</g, '‹')
    .replace(/>/g, '›')
    .replace(/&(?=[#\w])/g, '＆');

function titleOf(text: string): string {
  const characters = Array.from(text.replace(/\s+/g, ' ').trim());
  const start = characters.slice(0, TITLE_LENGTH).join('');
  return characters.length > TITLE_LENGTH ? `${start}…` : start || 'Post';
}

function nameOf({ author: { id, name, screenName }, show = String }: Feed): string {
  if (!name?.trim()) return screenName === null ? `User ${show(id)}` : `@${screenName}`;
  return screenName === null ? name : `${name} (@${screenName})`;
}

function entryOf({ publicUrl, reposted, show = String }: Feed, { post, original }: Status): Entry {
  const source = original && (reposted?.get(original.author)?.screenName ?? show(original.author));
  return {
    url: `${publicUrl}/1.1/statuses/show.json?id=${post.id}`,
    text: original ? `RT @${source}: ${original.text}` : post.text,
    date: new Date(createdMs(post.id)),
    updated: new Date(Math.max(createdMs(post.id), (original ?? post).editedMs ?? 0)),
  };
}

const userUrl = ({ publicUrl, author, show = String }: Feed): string =>
  `${publicUrl}/1.1/users/show.json?user_id=${encodeURIComponent(show(author.id))}`;

const atom = (feed: Feed, entries: Entry[]): string[] => [
  '<feed xmlns="http://www.w3.org/2005/Atom">',
  link('link', 'self', feed.selfUrl),
  link('link', 'hub', hubUrl(feed.publicUrl)),
  element('id', userUrl(feed)),
  element('title', nameOf(feed), ' type="text"'),
  element(
    'updated',
    new Date(Math.max(0, ...entries.map(({ updated }) => Number(updated)))).toISOString(),
  ),
  `<author>${element('name', nameOf(feed))}</author>`,
  ...entries.flatMap(({ url, text, date, updated }) => [
    '<entry>',
    element('id', url),
    link('link', 'alternate', url),
    element('title', titleOf(text), ' type="text"'),
    element('published', date.toISOString()),
    element('updated', updated.toISOString()),
    element('content', text, ' type="text"'),
    '</entry>',
  ]),
  '</feed>',
];

const rss = (feed: Feed, entries: Entry[]): string[] => [
  '<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom">',
  '<channel>',
  link('atom:link', 'self', feed.selfUrl),
  link('atom:link', 'hub', hubUrl(feed.publicUrl)),
  element('title', withoutMarkup(nameOf(feed))),
  element('link', userUrl(feed)),
  element('description', withoutMarkup(`Posts by ${nameOf(feed)}`)),
  ...entries.flatMap(({ url, text, date, updated }) => [
    '<item>',
    element('guid', url),
    element('link', url),
    element('title', withoutMarkup(titleOf(text))),
    element('pubDate', date.toUTCString()),
    ...(updated > date ? [element('atom:updated', updated.toISOString())] : []),
    element('description', asHtml(text)),
    '</item>',
  ]),
  '</channel>',
  '</rss>',
];

export function renderFeed(feed: Feed): { body: Buffer; contentType: string } {
  const entries = feed.statuses.map((status) => entryOf(feed, status));
  const lines = { atom, rss }[feed.format](feed, entries);
  return {
    body: Buffer.from(`<?xml version="1.0" encoding="utf-8"?>\n${lines.join('\n')}\n`),
    contentType: `application/${feed.format}+xml; charset=utf-8`,
  };
}
