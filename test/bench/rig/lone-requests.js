import { startCpuMeter } from './cpu.js';

/** Repeats `request`, one at a time. Gives the mean time of one, and its CPU in all of the stack's servers. */
export async function costOfEach(stack, seconds, request) {
  const { control, mysql, memcached, nginx } = stack.pids;
  const cpuSeconds = startCpuMeter([control, mysql, nginx, ...memcached]);
  const started = performance.now();
  let times = 0;
  for (; performance.now() - started < seconds * 1000; times++) await request();
  return { ms: (performance.now() - started) / times, cpuMs: (cpuSeconds() * 1000) / times };
}
