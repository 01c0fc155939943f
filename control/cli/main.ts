// Each command imports what it needs only when it runs, which keeps every start quick.
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { doctorCommand } from './doctor.js';
import { exportCommand } from './export.js';
import { importCommand } from './import.js';
import { migrateCommand } from './migrate.js';
import { modulePathCommand } from './module-path.js';
import { nginxConfigCommand } from './nginx-config.js';
import { serveCommand } from './serve.js';
import { tokenCommand } from './token.js';
import { upCommand } from './up.js';
import { verifyCommand } from './verify.js';
import { warmCommand } from './warm.js';
import { workerCommand } from './worker.js';

const { version, description } = createRequire(import.meta.url)('../../package.json') as {
  version: string;
  description: string;
};

const program = new Command('skein')
  .description(description)
  .version(version)
  .addCommand(upCommand())
  .addCommand(serveCommand())
  .addCommand(workerCommand())
  .addCommand(importCommand())
  .addCommand(exportCommand())
  .addCommand(tokenCommand())
  .addCommand(nginxConfigCommand())
  .addCommand(modulePathCommand())
  .addCommand(warmCommand())
  .addCommand(verifyCommand())
  .addCommand(doctorCommand())
  .addCommand(migrateCommand());

try {
  await program.parseAsync();
} catch (error) {
  const { message, code } = error as NodeJS.ErrnoException;
  // A failed connection to a host with several addresses has a code and an empty message.
  console.error(`skein: ${message || code}`);
  // Exits outright, since a service that half started may still hold connections open.
  process.exit(1);
}
