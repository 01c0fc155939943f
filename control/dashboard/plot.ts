import { element, find, show } from './dom.js';
import { duration, NO_VALUE } from './format.js';

const SHORTEST_SPAN_SECONDS = 30;
const LONGEST_SPAN_SECONDS = 600;
/** Samples further apart are not joined: nothing is known of the time between. */
const GAP_SECONDS = 8;

interface Sample {
  at: number;
  /** One for each line. */
  values: (number | undefined)[];
}

function svg(tag: string, attributes: Record<string, string>): Element {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/** Lines over the last minutes, from zero to at least 1, under the first line's latest value. */
export class Plot {
  private samples: Sample[] = [];

  constructor(
    private readonly card: string,
    private readonly format: (value: number) => string,
    private readonly lines = 1,
  ) {
    this.add();
  }

  /** With no values, it records a gap. */
  add(...values: Sample['values']): void {
    const now = Date.now() / 1000;
    this.samples = this.samples.filter(({ at }) => now - at < LONGEST_SPAN_SECONDS);
    this.samples.push({ at: now, values });
    show(find(`${this.card} .figure`), values[0] === undefined ? NO_VALUE : this.format(values[0]));
    this.draw(now);
  }

  private draw(now: number): void {
    const span = Math.max(SHORTEST_SPAN_SECONDS, now - (this.samples[0]?.at ?? now));
    const peak = Math.max(0, ...this.samples.flatMap(({ values }) => values.map((v) => v ?? 0)));
    const top = roundUp(Math.max(1, peak));
    const picture = svg('svg', {
      viewBox: '0 0 1 1',
      preserveAspectRatio: 'none',
      role: 'img',
      'aria-label': `At most ${this.format(peak)} in the last ${duration(span)}`,
    });
    picture.append(svg('path', { class: 'grid', d: 'M0 0H1M0 .5H1M0 1H1' }));
    for (let line = 0; line < this.lines; line++) {
      picture.append(svg('path', { class: `line-${line}`, d: this.path(line, now, span, top) }));
    }
    const axis = (name: string, labels: string[]) =>
      element('div', name, ...labels.map((label) => element('span', '', label)));
    show(
      find(`${this.card} .plot`),
      axis('scale', [top, top / 2, 0].map(this.format)),
      picture,
      axis('span', [`${duration(span)} ago`, 'now']),
    );
  }

  private path(line: number, now: number, span: number, top: number): string {
    const steps = this.samples.map(({ at, values }, index) => {
      const value = values[line];
      if (value === undefined) return '';
      const point = `${(1 - (now - at) / span).toFixed(4)} ${(1 - value / top).toFixed(4)}`;
      const before = this.samples[index - 1];
      const joined = before?.values[line] !== undefined && at - before.at < GAP_SECONDS;
      // A line of no length is drawn as a dot.
      return joined ? `L${point}` : `M${point}h0`;
    });
    return steps.join('');
  }
}
