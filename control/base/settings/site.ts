import { z } from 'zod';

const text = z.string().min(1).optional();

export const siteSettings = {
  name: z
    .string()
    .regex(/^[a-z\d_]{1,24}$/, { error: 'expected 1 to 24 of a-z, 0-9 and _' })
    .optional(),
  database: z
    .string()
    .regex(/^[\w-]{1,64}$/, { error: 'expected 1 to 64 letters, digits, _ and -' })
    .optional(),
  maxLagSeconds: z.number().min(0.1).default(30),
  writeWaitMs: z.int().min(1).max(9000).default(3000),
};

/** A site has a replica if the host or the socket is set. The rest defaults to `mysql`'s. */
export const replicaSettings = {
  host: text,
  port: z.int().min(1).max(65535).default(3306),
  socket: text,
  user: text,
  password: z.string().optional(),
  passwordFile: text,
};

interface Given {
  mysql: { database: string };
  site: { name?: string; database?: string };
  replica: { host?: string; socket?: string; user?: string; password?: string };
}

/** The faults that lie between settings. */
export function siteProblems({ mysql, site, replica }: Given): string[] {
  const hasReplica = (replica.host ?? replica.socket) !== undefined;
  const faults: [found: boolean, problem: string][] = [
    [hasReplica && !site.name, 'site.name is required for a site that has a replica'],
    [site.database !== undefined && !site.name, 'site.database needs site.name'],
    [site.database === mysql.database, 'site.database must differ from mysql.database'],
    [
      !hasReplica && (replica.user ?? replica.password) !== undefined,
      'replica.user and replica.password need replica.host or replica.socket',
    ],
  ];
  return faults.filter(([found]) => found).map(([, problem]) => problem);
}
