import { deserialize, serialize } from 'node:v8';
import { TempFile } from '../../base/jobs/temp-file.js';
import { PairSpool } from './spool.js';

const WRITE_BYTES = 1 << 18;
/** A place is an offset above this many bits of length. */
const LENGTH_BITS = 20n;

/** Keeps any number of byte strings on disk. Each is found by the place that `add` gave. */
export class Bodies {
  private readonly file = TempFile.create();
  private readonly unwritten: Buffer[] = [];
  private size = 0;
  private written = 0;

  add(bytes: Buffer): bigint {
    const place = (BigInt(this.size) << LENGTH_BITS) | BigInt(bytes.length);
    this.unwritten.push(bytes);
    this.size += bytes.length;
    if (this.size - this.written >= WRITE_BYTES) this.flush();
    return place;
  }

  read(place: bigint): Buffer {
    if (this.written < this.size) this.flush();
    const length = Number(BigInt.asUintN(Number(LENGTH_BITS), place));
    return this.file.readSync(Number(place >> LENGTH_BITS), length);
  }

  close(): void {
    this.file.close();
  }

  private flush(): void {
    this.file.appendSync(Buffer.concat(this.unwritten.splice(0)));
    this.written = this.size;
  }
}

export interface Spool<Row> {
  readonly count: number;
  add(row: Row): void;
  sorted(): Generator<Row, void>;
  close(): void;
}

/** For rows that hold text. They come back as `order` gives back their times. */
export class RowSpool<Row extends { time: number }> implements Spool<Row> {
  private readonly bodies = new Bodies();

  constructor(private readonly order = new PairSpool()) {}

  get count(): number {
    return this.order.count;
  }

  add(row: Row): void {
    // A copy, since the serializer's buffer is larger than its content.
    this.order.add(this.bodies.add(Buffer.from(serialize(row))), 0n, row.time);
  }

  *sorted(): Generator<Row, void> {
    for (const { from } of this.order.sorted()) yield deserialize(this.bodies.read(from)) as Row;
  }

  close(): void {
    this.bodies.close();
    this.order.close();
  }
}
