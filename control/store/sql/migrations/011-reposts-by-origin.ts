export const repostsByOrigin = [
  // A block finds the reposts between two users without reading their other posts.
  'ALTER TABLE timelines ADD INDEX by_origin (origin, owner)',
];
