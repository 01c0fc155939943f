// Prints control/client/routes.ts, since the client can import no type from here: `npm run routes`.
import { z } from 'zod';
import { publicRoutes } from './public/table.js';
import { JSON_TYPE } from './routing/answers.js';
import { listedOf } from './routing/params.js';
import { endpointsOf } from './routing/route.js';
import { ID_PATTERN, jsonSchemaOf, type JsonSchema } from './routing/shapes.js';

/** The type of an id: the client takes an `Id`, and gives a string. */
type IdType = 'Id' | 'string';

const named: Record<string, JsonSchema> = {};

/** As the client gives an object: `NAME_str` in the place of `NAME`. */
function fieldsOf({ properties = {}, required = [] }: JsonSchema, idType: IdType): string[] {
  const names = new Set(Object.keys(properties).map((name) => name.replace(/_str$/, '')));
  return Array.from(names, (name) => {
    // Without it, JSON.parse would round a page's ids.
    if (name === 'stringify_ids') return `${name}: true`;
    const field = `${name}_str` in properties ? `${name}_str` : name;
    const schema = properties[field] as JsonSchema;
    return `${name}${required.includes(field) ? '' : '?'}: ${typeOf(schema, idType)}`;
  });
}

function typeOf(schema: JsonSchema, idType: IdType): string {
  const { $ref, anyOf, items, type = 'unknown' } = schema;
  if ($ref) return $ref.replace('#/$defs/', '');
  if (anyOf) return [...new Set(anyOf.map((one) => typeOf(one, idType)))].join(' | ');
  if (schema.enum) return schema.enum.map((value) => `'${value}'`).join(' | ');
  if (schema.pattern === ID_PATTERN || schema.format === 'int64') return idType;
  if (type === 'object' && Object.keys(schema.properties ?? {}).length === 0) {
    const value = schema.additionalProperties as JsonSchema | undefined;
    return `Record<string, ${value ? typeOf(value, idType) : 'never'}>`;
  }
  if (type === 'object') return `{ ${fieldsOf(schema, idType).join('; ')} }`;
  if (type !== 'array') return [type].flat().join(' | ').replace('integer', 'number');
  const item = typeOf(items as JsonSchema, idType);
  return /^\w+$/.test(item) ? `${item}[]` : `Array<${item}>`;
}

function describe(shape: z.ZodType, idType: IdType): string {
  const schema = jsonSchemaOf(shape);
  Object.assign(named, schema.$defs);
  return typeOf(schema, idType);
}

const routes = endpointsOf(publicRoutes).flatMap(({ method, path, route }) => {
  const name = /^\/1\.1\/(.*)\.json$/.exec(path)?.[1];
  const answer = route.answer.replies(path)[200]?.content?.[JSON_TYPE];
  if (!name || !answer) return [];
  const params = describe(z.object(listedOf(route.params)), 'Id');
  return `  '${method} ${name}': { params: ${params}; answer: ${describe(answer, 'string')} };`;
});

const shapes = Object.entries(named).flatMap(([name, schema]) => [
  `export interface ${name} {`,
  ...fieldsOf(schema, 'string').map((field) => `  ${field};`),
  '}\n',
]);

const HEAD = `// Made from control/api/public/table.ts by \`npm run routes\`. Do not edit.

/** Never a number, which would be rounded past 2^53. Replies always give strings. */
export type Id = string | bigint;
`;

console.log([HEAD, ...shapes, 'export interface Routes {', ...routes, '}'].join('\n'));
