import { z } from 'zod';

const text = z.string().min(1).optional();

export const brokerSettings = {
  url: text,
  urlFile: text,
};
