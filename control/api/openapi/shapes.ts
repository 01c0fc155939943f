/** A JSON Schema. */
export type Schema = Record<string, unknown>;

/** By name. A name that ends in `?` is optional. */
export type Fields = Record<string, Schema>;

export const text = { type: 'string' };
export const flag = { type: 'boolean' };
export const whole = { type: 'integer' };
export const number = { type: 'number' };
export const anyObject = { type: 'object' };
export const time = { type: 'string', format: 'date-time' };
export const id = { type: 'string', pattern: '^[0-9]{1,19}$' };
export const numericId = { type: 'integer', format: 'int64', minimum: 0 };

export const ref = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` });
export const about = (schema: Schema, description: string): Schema => ({ ...schema, description });
export const choice = (...values: string[]): Schema => ({ type: 'string', enum: values });
export const orNull = (schema: Schema): Schema => ({ anyOf: [schema, { type: 'null' }] });
export const list = (items: Schema, maxItems?: number): Schema => ({
  type: 'array',
  items,
  maxItems,
});

export const count = (usual: number, most: number): Schema =>
  about({ ...whole, minimum: 1, default: usual }, `More than ${most} is lowered to that.`);

export const fieldsOf = (fields: Fields) =>
  Object.entries(fields).map(([name, schema]) => ({
    name: name.replace(/\?$/, ''),
    required: !name.endsWith('?'),
    schema,
  }));

export function object(fields: Fields): Schema {
  const all = fieldsOf(fields);
  return {
    type: 'object',
    properties: Object.fromEntries(all.map(({ name, schema }) => [name, schema])),
    required: all.filter(({ required }) => required).map(({ name }) => name),
  };
}
