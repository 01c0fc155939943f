export const STATUSES = ['ok', 'warning', 'failed', 'skipped'] as const;

export interface Check {
  name: string;
  status: (typeof STATUSES)[number];
  detail: string;
  remedy?: string;
}

export interface Diagnosis {
  /** No check has failed. */
  ok: boolean;
  checks: Check[];
}

export type Finding = Omit<Check, 'name'>;

export const fine = (detail: string): Finding => ({ status: 'ok', detail });
export const skipped = (detail: string): Finding => ({ status: 'skipped', detail });

export const warning = (detail: string, remedy: string): Finding => ({
  status: 'warning',
  detail,
  remedy,
});

export const failed = (detail: string, remedy: string): Finding => ({
  status: 'failed',
  detail,
  remedy,
});

export const diagnosisOf = (checks: Check[]): Diagnosis => ({
  ok: checks.every(({ status }) => status !== 'failed'),
  checks,
});
