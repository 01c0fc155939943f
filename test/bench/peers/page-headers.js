/** Directives that make a peer send headers like those of `reply`, one of Skein's pages. */
export const pageHeaders = ({ headers }) => `
  types { }
  default_type '${headers['content-type']}';
  etag off;
  add_header ETag '${headers.etag}';
  add_header Cache-Control '${headers['cache-control']}';
  add_header X-Skein-Cache hit;`;
