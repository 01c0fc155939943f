// The parts of memjs below its client, which has no CAS and no multi-get.
declare module 'memjs' {
  import type { Socket } from 'node:net';

  export interface Response {
    header: { magic: number; opcode: number; status: number; opaque: number; cas: Buffer };
    key: Buffer;
    val: Buffer;
  }

  export class Server {
    constructor(host: string, port: number, user?: string, password?: string, options?: object);
    username: string | undefined;
    _socket: Socket | undefined;
    sock(sasl: false, connected: (socket: Socket) => void): void;
    respond(response: Response): void;
    error(error: Error | string): void;
  }
}
