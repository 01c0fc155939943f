import { Worker } from 'node:worker_threads';

// Left to itself, V8 lets garbage grow with the machine's memory.
const HEAP = { maxOldGenerationSizeMb: 256, maxYoungGenerationSizeMb: 24 };
/** From a thread's start. Its end frees all that its imports held. */
const REUSED_FOR_MS = 30_000;

/** Starting a thread costs more than a small import does, so those that follow closely share one. */
export class Threads {
  private young: Worker | undefined;
  private idle: Worker | undefined;

  /** One at a time. */
  take(): Worker {
    const worker = this.idle ?? this.start();
    this.idle = undefined;
    worker.ref();
    return worker;
  }

  /** A thread is `sound` if it has said its last word on the import. Any other is stopped. */
  async release(worker: Worker, sound: boolean): Promise<void> {
    if (sound && worker === this.young) (this.idle = worker).unref();
    else await worker.terminate();
  }

  private start(): Worker {
    const worker = new Worker(new URL('worker.js', import.meta.url), { resourceLimits: HEAP });
    const retire = () => {
      if (this.young === worker) this.young = undefined;
      if (this.idle !== worker) return;
      this.idle = undefined;
      void worker.terminate();
    };
    setTimeout(retire, REUSED_FOR_MS).unref();
    // Unheard, an error between imports would end the service.
    return (this.young = worker.on('error', retire).on('exit', retire));
  }
}
