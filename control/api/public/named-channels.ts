import { CHANNEL_RULE, parseChannel } from '../../social/channels/names.js';
import { parsed } from '../routing/params.js';

export const channel = parsed(CHANNEL_RULE, parseChannel).describe('KIND:NAME, as in tag:alps.');
