import memjs, { type Response } from 'memjs';
import { messageOf } from '../../../base/errors.js';
import { encode, hostAndPort, Opcode, type Command } from './protocol.js';

export interface Reply {
  status: number;
  key: Buffer;
  value: Buffer;
  cas: Buffer;
}

export class LinkError extends Error {
  constructor(
    readonly address: string,
    cause: unknown,
    readonly timedOut = false,
  ) {
    super(`memcached at ${address}: ${messageOf(cause)}`);
  }
}

interface Exchange {
  commands: readonly Command[];
  onReply: (index: number, reply: Reply) => void;
  resolve: () => void;
  reject: (error: LinkError) => void;
}

const END: Command = { opcode: Opcode.noop, key: '' };

/**
 * One connection to one node, dead for good after any error: memjs would reconnect and retry,
 * which can corrupt replies, and a CAS value means nothing on another connection.
 */
export class Link {
  failure: LinkError | undefined;
  private readonly server: memjs.Server;
  private readonly exchanges: Exchange[] = [];
  private readonly deadline: NodeJS.Timeout;
  /** Whether any reply has come since the deadline was set. */
  private heard = false;
  private deadlines = 0;

  constructor(
    readonly address: string,
    timeoutMs: number,
  ) {
    const { host, port } = hostAndPort(address);
    this.server = new memjs.Server(host, port, '', '', { conntimeout: 0 });
    // memjs takes credentials from the environment.
    this.server.username = undefined;
    this.server.respond = (response) => this.receive(response);
    this.server.error = (error) => this.fail(error);
    this.server.sock(false, () => undefined);
    this.server._socket?.setNoDelay().once('close', () => this.fail('the connection was closed'));
    this.deadline = setTimeout(() => this.checkDeadline(), timeoutMs).unref();
    this.requireCas();
  }

  /** Sends the commands in one write. A quiet command that had nothing to say has no reply. */
  async send(commands: readonly Command[]): Promise<(Reply | undefined)[]> {
    const replies = new Array<Reply | undefined>(commands.length).fill(undefined);
    await this.exchange(commands, (index, reply) => (replies[index] = reply));
    return replies;
  }

  async stats(): Promise<Map<string, string>> {
    const stats = new Map<string, string>();
    await this.exchange([{ opcode: Opcode.stat, key: '' }], (_index, { key, value }) =>
      stats.set(key.toString(), value.toString()),
    );
    return stats;
  }

  close(): void {
    this.fail('the connection was given up');
  }

  /** Without CAS values every store would win. This is asked first, so no other reply gets out. */
  private requireCas(): void {
    this.exchange([{ opcode: Opcode.stat, key: 'settings' }], (_index, { key, value }) => {
      if (key.toString() === 'cas_enabled' && value.toString() === 'no') {
        this.fail('it keeps no CAS values, so start it without -C');
      }
    }).catch(() => undefined);
  }

  private exchange(commands: readonly Command[], onReply: Exchange['onReply']): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      if (this.exchanges.length === 0) this.setDeadline();
      const ended = [...commands, END];
      this.exchanges.push({ commands: ended, onReply, resolve, reject });
      this.write(encode(ended));
    });
  }

  /** The exchanges of one turn of the event loop share a system call, which costs more than a get. */
  private write(bytes: Buffer): void {
    const socket = this.server._socket;
    if (socket?.writableCorked === 0) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    socket?.write(bytes);
  }

  private receive({ header, key, val }: Response): void {
    const exchange = this.exchanges[0];
    this.heard = true;
    if (header.magic !== 0x81 || exchange?.commands[header.opaque]?.opcode !== header.opcode) {
      this.fail('it sent a reply to nothing that was asked');
    } else if (header.opcode === Opcode.noop) {
      this.exchanges.shift();
      exchange.resolve();
    } else {
      exchange.onReply(header.opaque, { status: header.status, key, value: val, cas: header.cas });
    }
  }

  private setDeadline(): void {
    this.heard = false;
    this.deadlines++;
    this.deadline.refresh();
  }

  /** The deadline is for silence, however large the transfer. */
  private checkDeadline(): void {
    const expired = this.deadlines;
    // If this process was the slow one, the reply is waiting to be read.
    setImmediate(() => {
      if (this.exchanges.length === 0 || this.deadlines !== expired) return;
      if (this.heard) this.setDeadline();
      else this.fail('timed out', true);
    });
  }

  private fail(cause: unknown, timedOut = false): void {
    if (this.failure) return;
    this.failure = new LinkError(this.address, cause, timedOut);
    clearTimeout(this.deadline);
    this.server._socket?.destroy();
    for (const exchange of this.exchanges.splice(0)) exchange.reject(this.failure);
  }
}

export class Links {
  private readonly byAddress = new Map<string, Link>();

  constructor(readonly timeoutMs: number) {}

  to(address: string): Link {
    let link = this.byAddress.get(address);
    if (!link || link.failure) {
      link = new Link(address, this.timeoutMs);
      this.byAddress.set(address, link);
    }
    return link;
  }

  closeExcept(keep: readonly string[] = []): void {
    for (const [address, link] of this.byAddress) {
      if (keep.includes(address)) continue;
      link.close();
      this.byAddress.delete(address);
    }
  }
}
