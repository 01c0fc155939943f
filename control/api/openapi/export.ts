import type { Operations } from './operation.js';
import { about, choice, text } from './shapes.js';

export const exportOperations: Operations = {
  'GET /admin/export': {
    summary: 'Stream a snapshot of everything, or one kind of data',
    params: {
      'kind?': about(text, 'follows, users, blocks, mutes, posts or list:NAME. Else a snapshot.'),
      'format?': about(choice('csv', 'jsonl'), 'With kind: jsonl for posts by default, else csv.'),
    },
    responses: {
      200: {
        description: 'The data of one moment. After a failure part-way the connection is broken.',
        content: {
          'application/octet-stream': {},
          'application/x-ndjson': { schema: text },
          'text/csv': { schema: text },
        },
      },
    },
  },
};
