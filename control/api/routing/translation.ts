// The edge at which the application's text ids become numbers, and those in a reply text again.
import { z } from 'zod';
import { ApiError, invalid } from '../../base/errors.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import { ID_RULE, parseAppId, sameHash } from '../../store/ids/text.js';
import { appIdsIn, isObject, parseJson, type Show } from '../http/json.js';
import type { Given, Shape } from './given.js';
import { asText, shown } from './params.js';
import { APP_ID, jsonSchemaOf, type JsonSchema } from './shapes.js';

/**
 * What becomes of the text ids that a request names. Those of a `read` are only checked. A write's are
 * `offered` to its transaction, which stores those that it uses. An operator's are `stored` first, since a
 * job outlasts its request. Those that are `queued` are left to whoever stores the posts.
 */
export type TextUse = 'read' | 'offered' | 'stored' | 'queued';

type Members = [name: string, schema: JsonSchema][];

const hasAppIds = (schema: JsonSchema): boolean => JSON.stringify(schema).includes(APP_ID);

const planned = new WeakMap<object, Members>();

/** Those of the parameters, or of an object's members, that hold such ids. */
function planOf(key: object, schemaOf: () => JsonSchema): Members {
  let plan = planned.get(key);
  if (!plan) {
    const members = Object.entries(schemaOf().properties ?? {}) as Members;
    planned.set(key, (plan = members.filter(([, schema]) => hasAppIds(schema))));
  }
  return plan;
}

/** How `toJson` is to show the ids in the value. */
export const showingAll = async (ids: AppIds, value: unknown): Promise<Show> =>
  ids.areText ? ids.showing(appIdsIn(value)) : undefined;

/** The ids that one request names. */
export class Translation {
  /** Empty under `ids=number`. */
  readonly named = new Map<bigint, string>();

  constructor(private readonly ids: AppIds) {}

  get areText(): boolean {
    return this.ids.areText;
  }

  get rule(): string {
    return ID_RULE[this.ids.sort];
  }

  /** Undefined for what is no id. */
  parse(text: string): bigint | undefined {
    const id = parseAppId(this.ids.sort, text);
    if (id === undefined || !this.areText) return id;
    if ((this.named.get(id) ?? text) !== text) throw sameHash(text);
    this.named.set(id, text);
    return id;
  }

  /** Puts numbers in place of the texts. A refusal waits there until the parameter is read. */
  translate(params: Shape, given: Given): void {
    for (const [name, schema] of planOf(params, () => jsonSchemaOf(z.object(params)))) {
      try {
        if (given.has(name)) given.set(name, this.numbersFor(given.get(name), schema, name));
      } catch (refusal) {
        if (!(refusal instanceof ApiError)) throw refusal;
        given.set(name, refusal);
      }
    }
  }

  showing(ids: readonly bigint[]): Promise<(id: bigint) => string> {
    return this.ids.showing(ids, this.named);
  }

  /** Runs a handler once the texts are known to be those of their numbers. */
  async around<T>(use: TextUse, handle: () => Promise<T>): Promise<T> {
    try {
      if (use === 'offered' || use === 'stored')
        return await this.ids.storing(this.named, handle, use === 'stored');
      if (use === 'read') await this.ids.check(this.named);
      return await handle();
    } catch (error) {
      if (!(error instanceof ApiError) || error.status >= 500 || use === 'queued') throw error;
      // A copy, since requests that share a read share its error.
      throw new ApiError(
        error.status,
        error.code,
        await this.ids.inRefusal(error.message, this.named),
      );
    }
  }

  /** What has the wrong shape or size is left for its parser to refuse. */
  private numbersFor(value: unknown, schema: JsonSchema, name: string): unknown {
    const text = asText(value);
    if (schema[APP_ID]) {
      if (text === undefined) return value;
      const id = this.parse(text);
      if (id === undefined) throw invalid(`${name} must be ${this.rule}, not ${shown(text)}.`);
      return String(id);
    }
    if (schema.type === 'object') {
      if (!isObject(value)) return value;
      const members = planOf(schema, () => schema).map(
        ([member, inner]) =>
          [member, this.numbersFor(value[member] ?? null, inner, `${name}.${member}`)] as const,
      );
      return { ...value, ...Object.fromEntries(members) };
    }
    const { maxItems: most = 0 } = schema;
    const item = schema.items as JsonSchema;
    const inText = (list: string) =>
      item[APP_ID] ? list.split(',', most + 1) : parseJson(list, name);
    const items = text === undefined ? value : inText(text);
    if (!Array.isArray(items) || items.length > most) return value;
    return items.map((one, at) =>
      this.numbersFor(one, item, item[APP_ID] ? name : `${name}[${at}]`),
    );
  }
}
