// @ts-check
// Building pages. Strings only ever become text nodes, so a guest's words stay text.

/** @typedef {Node | string} Child */

/**
 * @param {string} tag A name, and classes after dots: "p.soft".
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function el(tag, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  classes.forEach((name) => element.classList.add(name));
  element.append(...children);
  return element;
}

/** @type {(href: string, text: string) => HTMLElement} */
export const link = (href, text) => Object.assign(el('a', text), {href});

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) => el('section.card', el('h2', title), ...children);

/** @type {(value: number) => string} */
export const count = (value) => Math.round(value).toLocaleString('en-US');

/** @type {(seconds: number) => string} */
export function clock(seconds) {
  const [minutes, rest] = [Math.floor(seconds / 60), Math.floor(seconds % 60)];
  if (minutes < 60) {
    return `${minutes}:${String(rest).padStart(2, '0')}`;
  }
  return `${Math.floor(minutes / 60)}h ${String(minutes % 60).padStart(2, '0')}m`;
}

/**
 * @param {string[]} headings
 * @param {(Child | number)[][]} rows
 * @param {string} ifEmpty
 * @returns {HTMLElement}
 */
export function table(headings, rows, ifEmpty) {
  if (rows.length === 0) {
    return el('p.soft', ifEmpty);
  }
  const head = headings.map(
      (text, i) => el(typeof rows[0][i] === 'number' ? 'th.number' : 'th', text));
  const body = rows.map((row) => el('tr', ...row.map(
      (cell) => typeof cell === 'number' ? el('td.number', count(cell)) : el('td', cell))));
  return el('table', el('tr', ...head), ...body);
}
