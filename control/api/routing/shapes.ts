// What answers are made of, beside zod's own types. `.meta({ id })` gives a shape its name.
import { z } from 'zod';
import type { AppId } from '../http/json.js';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export const ID_PATTERN = '^[0-9]{1,19}$';

export const idText = z.string().meta({ pattern: ID_PATTERN });
export const idNumber = z.custom<bigint>().meta({ type: 'integer', format: 'int64', minimum: 0 });
export const ownId = idNumber.describe('JavaScript rounds it past 2^53: read id_str.');

/** Marks the application's ids in parameters and answers, as against Skein's own. */
export const APP_ID = 'x-app-id';

export const appIdText = z
  .custom<AppId<'string'>>()
  .meta({ type: 'string', pattern: ID_PATTERN, [APP_ID]: true });
export const appIdNumber = z.custom<AppId<'number'>>().meta({ ...idNumber.meta(), [APP_ID]: true });

export const whole = z.number().meta({ type: 'integer' });
export const errorList = z.array(z.object({ code: whole, message: z.string() }));

/** Named shapes are referred to, and gathered in `$defs`. Objects stay open, free to grow. */
export function jsonSchemaOf(shape: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(shape, {
    io: 'input',
    unrepresentable: 'any',
  });
  return schema;
}
