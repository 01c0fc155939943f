// tap registers a module loader to learn which files a test reads, for coverage and `--changed`.
// Neither is used here, and the loader doubles the time that a test file takes to start.
require('node:module').register = () => {};
// Nor is it worth reading the map of every module: a stack trace then names lines in dist/.
process.setSourceMapsEnabled(false);
