import { KINDS } from '../../store/lists/kinds.js';
import { edgeRoutes } from './edges.js';
import { inBothFormats, listPageRoute } from './list-pages.js';

export const blockRoutes = [
  ...edgeRoutes(KINDS.blocks, '/1.1/blocks', 'blocking'),
  listPageRoute(KINDS.blocks, inBothFormats('/1.1/blocks/ids'), {
    summary: 'Those whom the caller blocks',
    module: 'skein_list blocks',
  }),

  ...edgeRoutes(KINDS.mutes, '/1.1/mutes/users', 'muting'),
  listPageRoute(KINDS.mutes, inBothFormats('/1.1/mutes/users/ids'), {
    summary: 'Those whom the caller mutes',
    module: 'skein_list mutes',
  }),
];
