// The page has no bundler: the service gives the package's one file under this name.
export * from 'chartist';
