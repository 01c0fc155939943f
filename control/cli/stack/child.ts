import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { pause } from '../../base/concurrency/time.js';
import { endGroup, signalGroup } from './process-group.js';

export interface ChildSpec {
  name: string;
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** Takes the child's standard output and error. */
  log: string;
  /** Resolves if the child is serving, and rejects with the reason if not. */
  probe(): Promise<unknown>;
  readySeconds: number;
  stopSignal: NodeJS.Signals;
  /** How long the child gets to obey `stopSignal` before it is killed. */
  stopSeconds: number;
}

interface ChildObserver {
  spawned: () => void;
  died?: (message: string) => void;
}

/** It grows, since each probe takes the processor from a start that is slow already. */
const PROBE_INTERVAL_MS = { first: 20, longest: 100 };
const FIRST_RESTART_MS = 100;
const SLOWEST_RESTART_MS = 5000;
/** A child that lived this long was not failing to start, so its restart is prompt. */
const STABLE_MS = 2000;

/** One server process, in a process group of its own, restarted whenever it dies. */
export class Child {
  /** Of the latest process; 0 before the first. */
  pid = 0;
  private running = false;
  private ended: Promise<string> = Promise.resolve('was never started');
  private readonly stopping = new AbortController();

  constructor(
    readonly spec: ChildSpec,
    private readonly observer?: ChildObserver,
  ) {}

  /** Resolves once the child serves. One that dies before that is an error, not a restart. */
  async start(signal?: AbortSignal): Promise<void> {
    const { name, log, readySeconds } = this.spec;
    const logStart = statSync(log, { throwIfNoEntry: false })?.size ?? 0;
    const failure = (what: string) =>
      new Error(`${name} ${what}. From ${log}:\n${lastLines(log, logStart)}`);
    const deadline = Date.now() + readySeconds * 1000;
    this.spawn();
    for (let pauseMs = PROBE_INTERVAL_MS.first; ; pauseMs *= 1.2) {
      signal?.throwIfAborted();
      const problem = await this.spec.probe().then(
        () => undefined,
        (error: Error) => error.message,
      );
      if (!this.running) throw failure(`${await this.ended} while starting`);
      if (problem === undefined) break;
      if (Date.now() > deadline) throw failure(`was not ready in ${readySeconds} s (${problem})`);
      await sleep(Math.min(pauseMs, PROBE_INTERVAL_MS.longest));
    }
    void this.supervise();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    if (this.running) {
      process.kill(this.pid, this.spec.stopSignal);
      signalGroup(this.pid, 'SIGCONT');
    }
    const timer = setTimeout(() => this.kill(), this.spec.stopSeconds * 1000);
    await this.ended;
    clearTimeout(timer);
  }

  /** Ends the child now, for when there is no time left to wait. */
  kill(): void {
    this.stopping.abort();
    if (this.running) signalGroup(this.pid, 'SIGKILL');
  }

  private spawn(): void {
    const { command, args, env, log } = this.spec;
    const output = openSync(log, 'a', 0o600);
    // Detached, so that Ctrl-C reaches only the supervisor, which stops its children in order.
    const child = spawn(command, args, { env, detached: true, stdio: ['ignore', output, output] });
    closeSync(output);
    const { pid } = child;
    this.ended = new Promise((resolve) => {
      child.on('error', (error) => resolve(`could not be run (${error.message})`));
      child.on('exit', (code, signal) => {
        this.running = false;
        const how = signal ? `was killed by ${signal}` : `exited with status ${code}`;
        // nginx's workers outlive a killed master, and would keep its port.
        resolve(endGroup(pid as number).then(() => how));
      });
    });
    if (pid === undefined) return;
    this.pid = pid;
    this.running = true;
    this.observer?.spawned();
  }

  private async supervise(): Promise<void> {
    const { signal } = this.stopping;
    for (let delay = 0; !signal.aborted;) {
      const born = Date.now();
      const how = await this.ended;
      if (signal.aborted) return;
      this.observer?.died?.(`${this.spec.name} ${how}; restarting it (see ${this.spec.log})`);
      if (Date.now() - born > STABLE_MS) delay = 0;
      delay = Math.min(Math.max(delay * 2, FIRST_RESTART_MS), SLOWEST_RESTART_MS);
      await pause(delay, signal);
      if (signal.aborted) return;
      try {
        this.spawn();
      } catch (error) {
        this.ended = Promise.resolve(`could not be run (${(error as Error).message})`);
      }
    }
  }
}

function lastLines(file: string, from: number): string {
  return readFileSync(file).subarray(from).toString().trimEnd().split('\n').slice(-15).join('\n');
}
