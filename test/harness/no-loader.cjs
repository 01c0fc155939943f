// tap registers a module loader to learn which files a test reads, for coverage and `--changed`.
// Neither is used here, and the loader doubles the time that a test file takes to start.
require('node:module').register = () => {};
