import { TempFile } from '../../base/jobs/temp-file.js';

const RECORDS_PER_PAGE = 32;
/** A prime, so that the steps of a binary search do not share one slot. */
const CACHED_PAGES = 16_381;

interface Page {
  number: number;
  view: DataView;
  dirty: boolean;
}

/** Any number of records of 64-bit fields, on disk behind a cache of fixed size. All start at 0. */
export class RecordFile {
  private readonly file = TempFile.create();
  private readonly pages = new Array<Page | undefined>(CACHED_PAGES);
  private readonly pageBytes: number;

  constructor(private readonly fields: number) {
    this.pageBytes = RECORDS_PER_PAGE * fields * 8;
  }

  get(record: number, field: number): bigint {
    return this.pageOf(record).view.getBigInt64(this.offsetOf(record, field), true);
  }

  set(record: number, field: number, value: bigint): void {
    const page = this.pageOf(record);
    page.view.setBigInt64(this.offsetOf(record, field), value, true);
    page.dirty = true;
  }

  close(): void {
    this.file.close();
  }

  private offsetOf(record: number, field: number): number {
    return ((record % RECORDS_PER_PAGE) * this.fields + field) * 8;
  }

  private pageOf(record: number): Page {
    const { file, pageBytes } = this;
    const number = Math.floor(record / RECORDS_PER_PAGE);
    const held = this.pages[number % CACHED_PAGES];
    if (held?.number === number) return held;
    const view = held?.view ?? new DataView(new ArrayBuffer(pageBytes));
    const bytes = new Uint8Array(view.buffer);
    if (held?.dirty) file.writeSync(held.number * pageBytes, bytes);
    bytes.fill(0).set(file.readSync(number * pageBytes, pageBytes));
    return (this.pages[number % CACHED_PAGES] = { number, view, dirty: false });
  }
}
