export const repostsByAuthor = [
  // For a viewer's card: the posts that a user has reposted, newest first.
  'ALTER TABLE posts ADD KEY by_reposter (author, original_id)',
];
