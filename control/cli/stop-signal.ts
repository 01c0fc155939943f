// npm passes on a Ctrl-C that the terminal has already delivered, so one key press arrives twice.
const ECHO_MS = 1000;

/** Aborts on the first of the signals. A later one ends the process without waiting. */
export function stopSignal(names: NodeJS.Signals[]): AbortSignal {
  const controller = new AbortController();
  let first: number | undefined;
  for (const name of names) {
    process.on(name, () => {
      first ??= Date.now();
      if (Date.now() - first > ECHO_MS) process.exit(1);
      controller.abort();
    });
  }
  return controller.signal;
}
