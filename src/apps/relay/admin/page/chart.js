import { h } from './dom.js';

const SECONDS = 300;

/**
 * Draws a line chart of the last five minutes, with the newest values in the legend.
 * @param {string} title
 * @param {Record<string, number[]>} lines one value a second
 * @param {(value: number) => string} format
 */
export function chart(title, lines, format) {
  const highest = Math.max(0, ...Object.values(lines).flat());
  const step = 10 ** Math.floor(Math.log10(highest || 1));
  const top = step * ([1, 2, 4, 6, 8].find((times) => times * step > highest) ?? 10);
  // With few samples, the time axis is shorter.
  const span = Math.min(Math.max(...Object.values(lines).map((values) => values.length - 1), 30), SECONDS);
  const shapes = Object.values(lines).flatMap((values, i) => {
    const start = span - values.length + 1;
    const points = values.map((value, at) => `${start + at},${(100 - (value / top) * 100).toFixed(1)}`);
    return [
      h(`polygon.line${i}`, { points: `${start},100 ${points.join(' ')} ${span},100` }),
      h(`polyline.line${i}`, { points: points.join(' ') }),
    ];
  });
  const legend = Object.entries(lines).map(([name, values], i) =>
    h(`span.line${i}`, {}, `${name} ${format(values.at(-1) ?? 0)}`));
  return h('section.card.chart', {},
    h('h2', {}, title),
    h('div.row', {}, h('span.dim', {}, format(top)), h('span.row', {}, ...legend)),
    h('svg', { viewBox: `0 0 ${span} 100`, preserveAspectRatio: 'none', role: 'img', 'aria-label': title },
      ...shapes),
    h('div.row.dim', {}, h('span', {}, `${span} s ago`), h('span', {}, 'now')));
}
