export const postOutcomes: string[] = [];
