import { fixedScaleAxis, lineChart, type LineChartPresetOptions } from './chartist.js';
import { find, show } from './dom.js';
import { duration, NO_VALUE } from './format.js';

const SHORTEST_SPAN_SECONDS = 30;
const LONGEST_SPAN_SECONDS = 600;
/** Samples further apart are not joined: nothing is known of the time between. */
const GAP_SECONDS = 8;

/** One for each line. With none, a sample is a gap. */
type Values = (number | undefined)[];

/** Lines over the last minutes, from zero to at least 1, under the first line's latest value. */
export function startPlot(card: string, format: (value: number) => string, lines = 1) {
  const place = find(`${card} .plot`);
  const options: LineChartPresetOptions = {
    labels: 'svg',
    lineSmooth: false,
    chartPadding: { top: 20, right: 24, bottom: 0, left: 0 },
    // In seconds from now.
    axisX: { type: fixedScaleAxis(), high: 0, showGrid: false, offset: 20 },
    axisY: { low: 0, referenceValue: 1, offset: 56, labelTransform: (y) => format(Number(y)) },
  };
  const chart = lineChart(place, { series: [] }, options);
  let samples: { at: number; values: Values }[] = [];

  return (...values: Values): void => {
    const now = Date.now() / 1000;
    samples = samples.filter(({ at }) => now - at < LONGEST_SPAN_SECONDS);
    if (now - (samples.at(-1)?.at ?? now) >= GAP_SECONDS) samples.push({ at: now, values: [] });
    samples.push({ at: now, values });

    const span = Math.max(SHORTEST_SPAN_SECONDS, now - (samples[0]?.at ?? now));
    const peak = Math.max(0, ...samples.flatMap(({ values }) => values.map((y) => y ?? 0)));
    const series = Array.from({ length: lines }, (_, index) => ({
      className: `line-${index}`,
      data: samples.map(({ at, values }) =>
        values[index] === undefined ? null : { x: at - now, y: values[index] },
      ),
    }));
    const labelTransform = (x: unknown) => (x === 0 ? 'now' : `${duration(span)} ago`);
    chart.setOptions({ axisX: { low: -span, ticks: [-span, 0], labelTransform } });
    chart.update({ data: { series } });
    place.ariaLabel = `At most ${format(peak)} in the last ${duration(span)}`;
    show(find(`${card} .figure`), values[0] === undefined ? NO_VALUE : format(values[0]));
  };
}
