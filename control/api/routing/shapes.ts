// What answers are made of, beside zod's own types. `.meta({ id })` gives a shape its name.
import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export const ID_PATTERN = '^[0-9]{1,19}$';

export const idText = z.string().meta({ pattern: ID_PATTERN });
export const idNumber = z.custom<bigint>().meta({ type: 'integer', format: 'int64', minimum: 0 });
export const whole = z.number().meta({ type: 'integer' });

/** Named shapes are referred to, and gathered in `$defs`. Objects stay open, free to grow. */
export function jsonSchemaOf(shape: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(shape, {
    io: 'input',
    unrepresentable: 'any',
  });
  return schema;
}
