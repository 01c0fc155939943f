import { Command } from 'commander';
import { printResult, targetSettings, withTargetOptions, type TargetOptions } from './target.js';

export function migrateCommand(): Command {
  const command = new Command('migrate').description("bring the database's tables up to date");
  return withTargetOptions(command).action(async (options: TargetOptions) => {
    const settings = await targetSettings(options);
    const { prepareSchemas } = await import('../store/sites/prepare.js');
    const { from, to } = await prepareSchemas(settings);
    const summary =
      from === to
        ? `The schema is up to date, at version ${to}.`
        : `Migrated the schema from version ${from} to ${to}.`;
    printResult(options, { from, to }, summary);
  });
}
