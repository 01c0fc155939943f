import { z } from 'zod';

export const databaseHosts = z.array(z.string().min(1)).max(16).default([]);
