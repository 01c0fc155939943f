export const Opcode = {
  set: 0x01,
  delete: 0x04,
  getQuiet: 0x09,
  noop: 0x0a,
  stat: 0x10,
  addQuiet: 0x12,
  appendQuiet: 0x19,
} as const;

export const STATUS_OK = 0;

export interface Command {
  opcode: (typeof Opcode)[keyof typeof Opcode];
  key: string;
  value?: Buffer;
  ttlSeconds?: number;
  cas?: Buffer;
}

const HEADER = 24;

function extrasLength({ opcode }: Command): number {
  return opcode === Opcode.set || opcode === Opcode.addQuiet ? 8 : 0;
}

const bodyLength = (command: Command): number =>
  extrasLength(command) + command.key.length + (command.value?.length ?? 0);

/** memcached's binary requests in one buffer, each with its index as the opaque value. */
export function encode(commands: readonly Command[]): Buffer {
  const out = Buffer.alloc(commands.reduce((sum, next) => sum + HEADER + bodyLength(next), 0));
  let at = 0;
  commands.forEach((command, index) => {
    const extras = extrasLength(command);
    out[at] = 0x80;
    out[at + 1] = command.opcode;
    out.writeUInt16BE(command.key.length, at + 2);
    out[at + 4] = extras;
    out.writeUInt32BE(bodyLength(command), at + 8);
    out.writeUInt32BE(index, at + 12);
    command.cas?.copy(out, at + 16);
    if (extras > 0) out.writeUInt32BE(command.ttlSeconds ?? 0, at + HEADER + 4);
    at += HEADER + extras;
    at += out.write(command.key, at, 'latin1');
    if (command.value) at += command.value.copy(out, at);
  });
  return out;
}

/** Of `HOST:PORT`, in which an IPv6 address has brackets. */
export function hostAndPort(address: string): { host: string; port: number } {
  const colon = address.lastIndexOf(':');
  const host = address.slice(0, colon).replace(/^\[|\]$/g, '');
  return { host, port: Number(address.slice(colon + 1)) };
}
