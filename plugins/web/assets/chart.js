// @ts-check
import {clock, count} from './dom.js';

const [WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN] = [560, 230, 56, 22, 14];

/** @type {(name: string, attributes: Record<string, string | number>, text?: string) => Element} */
function shape(name, attributes, text = '') {
  const element = document.createElementNS('http://www.w3.org/2000/svg', name);
  for (const [key, value] of Object.entries(attributes)) {
    element.setAttribute(key, String(value));
  }
  element.textContent = text;
  return element;
}

/**
 * A value over time.
 * @param {number[][]} points Pairs of seconds and value.
 * @returns {Element}
 */
export function chart(points) {
  const end = Math.max(10, ...points.map(([seconds]) => seconds));
  const highest = Math.max(4, ...points.map(([, value]) => value));
  const magnitude = 10 ** Math.floor(Math.log10(highest / 4));
  const step = Math.ceil(highest / 4 / magnitude) * magnitude;
  /** @type {(seconds: number) => number} */
  const x = (seconds) => LEFT + seconds / end * (WIDTH - LEFT - 2 * MARGIN);
  /** @type {(value: number) => number} */
  const y = (value) => HEIGHT - BOTTOM - value / (4 * step) * (HEIGHT - BOTTOM - MARGIN);

  const svg = shape('svg', {class: 'chart', viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'img'});
  for (let i = 0; i <= 4; i++) {
    svg.append(
        shape('line', {x1: LEFT, x2: x(end), y1: y(i * step), y2: y(i * step)}),
        shape('text', {x: LEFT - 8, y: y(i * step) + 4, 'text-anchor': 'end'}, count(i * step)),
        shape('text', {x: x(i * end / 4), y: HEIGHT - 4, 'text-anchor': 'middle'},
            clock(i * end / 4)));
  }
  if (points.length > 0) {
    const line = points.map(([seconds, value]) => `${x(seconds)},${y(value)}`).join(' ');
    const floor = `${x(points[points.length - 1][0])},${y(0)} ${x(points[0][0])},${y(0)}`;
    svg.append(shape('polygon', {points: `${line} ${floor}`}), shape('polyline', {points: line}));
  }
  return svg;
}
