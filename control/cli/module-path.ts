import { Command } from 'commander';
import { packageFile } from './stack/programs.js';

/** skein.js answers the bare command itself, since this file may not be compiled yet. */
export function modulePathCommand(): Command {
  return new Command('module-path')
    .description("print the folder for nginx's --add-module")
    .action(() => console.log(packageFile('nginx-module')));
}
