import type { Jobs } from '../../base/jobs/jobs.js';
import type { Tagger } from '../../maintenance/tagging.js';
import { route } from '../routing/route.js';
import { startedJob } from './jobs.js';

export const taggingRoute = route('POST', '/admin/channels/tag', {
  summary: 'Put the posts from before channels into those of their hashtags',
  access: 'admin',
  answer: startedJob,
  handle: (_call, { jobs, tagger }: { jobs: Jobs; tagger: Tagger }) =>
    jobs.start('tag', 'the posts from before channels', (control) => tagger.run(control)),
});
