export const sites: string[] = [];
