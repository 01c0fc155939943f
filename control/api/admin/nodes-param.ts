import { z } from 'zod';
import { MOST_CACHE_NODES } from '../../base/settings/cache-node.js';
import { isObject } from '../http/json.js';
import { givenIn, parsedAs } from '../routing/given.js';
import { anything, list, refuse, text } from '../routing/params.js';
import { jsonSchemaOf } from '../routing/shapes.js';

const FIELDS = {
  address: text,
  weight: text.meta({ type: 'integer' }).optional(),
  pool: text.optional(),
};

function asSetting(item: unknown, index: number): string {
  const given = givenIn(Object.entries(isObject(item) ? item : { address: item }));
  const { address, ...options } = parsedAs(FIELDS, given, `nodes[${index}].`);
  const named = Object.entries(options).filter(([, value]) => value !== undefined);
  return [address, ...named.map(([name, value]) => `${name}=${value}`)].join(' ');
}

/** Each as in the setting `cache.nodes`, or as the object that GET /admin/cache gives. */
export const nodes = anything
  .transform((given, context) => {
    if (!Array.isArray(given)) {
      return parsedAs({ nodes: list(text, MOST_CACHE_NODES) }, givenIn([['nodes', given]])).nodes;
    }
    if (given.length <= MOST_CACHE_NODES) return given.map(asSetting);
    return refuse(context, `takes at most ${MOST_CACHE_NODES} values`);
  })
  .meta({ type: 'array', items: jsonSchemaOf(z.union([text, z.object(FIELDS)])) });
