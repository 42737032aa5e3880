// @ts-check
// Each page fetches what it shows, and gives the nodes for <main>.
import {get, total} from './api.js';
import {chart} from './chart.js';
import {card, clock, count, el, link, table} from './dom.js';

/** @typedef {(argument: string) => Promise<Node[]>} Page */

const CALLS_SHOWN = 300;

/** @type {(crashes: import('./api.js').Crash[]) => HTMLElement} */
const crashTable = (crashes) => table(['Title', 'Count', 'Last seen', 'Reproducer'],
    crashes.map((crash) => [
      link(`#crash/${crash.id}`, crash.title),
      crash.count,
      new Date(crash.last_seen * 1000).toLocaleString(),
      crash.has_program ? el('span.good', crash.has_c_program ? 'program and C' : 'program')
                        : el('span.soft', 'none'),
    ]), 'No crashes so far.');

/** @type {Page} */
export async function overview() {
  const [{seconds, pipeline: {components}, history}, crashes] =
      await Promise.all([get('state'), get('crashes').catch(() => [])]);
  const speeds = history.slice(1).map((sample, i) => [
    sample.seconds,
    (sample.executions - history[i].executions) / (sample.seconds - history[i].seconds),
  ]);
  const figures = [
    ['Coverage, PCs', count(total(components, 'coverage'))],
    ['Programs a second', count(speeds[speeds.length - 1]?.[1] ?? 0)],
    ['Executions', count(total(components, 'executions'))],
    ['Corpus', count(total(components, 'corpus'))],
    ['Crash titles', count(crashes.length)],
    ['Running for', clock(seconds)],
  ];
  return [
    el('div.row.figures', ...figures.map(([title, figure]) => card(title, el('p.figure', figure)))),
    ...components.filter(({progress}) => progress)
        .map(({name, progress}) => el('p.soft', `${name}: ${progress}`)),
    el('div.row',
        card('Coverage', chart(history.map((sample) => [sample.seconds, sample.coverage]))),
        card('Programs a second', chart(speeds))),
    card('Latest crashes', crashTable(crashes.slice(0, 10))),
  ];
}

/** @type {Page} */
export async function machines() {
  const pool = await get('machines');
  return [el('div.row', ...pool.machines.map((machine) => card(`Machine ${machine.slot}`,
      el('p', el(machine.state === 'serving' ? 'b.good' : 'b', machine.state),
          ` for ${clock(machine.seconds)} · ${count(machine.rate)}/s · boots: ${machine.boots}`),
      el('p.bad', machine.last_failure),
      el('pre.console', el('span', machine.console)))))];
}

/** @type {Page} */
export async function crashes() {
  return [card('Crashes', crashTable(await get('crashes')))];
}

/** @type {Page} */
export async function crash(id) {
  const [found] = await get('crashes', {id});
  if (!found) {
    throw new Error('There is no such crash.');
  }
  const texts = [['Report', found.report], ['Reproducer', found.program],
    ['Reproducer in C', found.c_program], ['Log', found.log]];
  return [
    el('h1', found.title),
    el('p.soft', `Count: ${count(found.count)} · ${found.dir}`),
    ...texts.filter(([, text]) => text).map(([title, text]) => card(title, el('pre', text))),
  ];
}

/** @type {Page} */
export async function corpus(after) {
  const {programs} = await get('corpus', {after});
  const rows = programs.map((program) =>
    [program.id, el('pre', program.calls.join('\n')), program.signal, el('pre', program.text)]);
  return [
    card('Programs, oldest first',
        table(['Id', 'Kept for', 'New signal', 'Text'], rows, 'No more programs.')),
    el('p', programs.length > 0 ?
        link(`#corpus/${programs[programs.length - 1].id}`, 'Newer programs') : ''),
  ];
}

/** @type {(call: import('./api.js').Call) => HTMLElement} */
function results(call) {
  const ranked = Object.entries(call.results).sort(([, a], [, b]) => b - a);
  const all = ranked.reduce((sum, [, times]) => sum + times, 0);
  const text = ranked.slice(0, 3)
      .map(([name, times]) => `${name} ${Math.round(100 * times / all)}%`);
  return el(call.results['success'] ? 'span' : 'span.bad', text.join(', '),
      el('p.soft', call.held_back));
}

/** @type {Page} */
export async function calls() {
  const wanted = /** @type {HTMLInputElement} */ (document.getElementById('filter')).value;
  const matching = (await get('calls')).calls.filter(({name}) => name.includes(wanted))
      .sort((a, b) => b.coverage - a.coverage);
  const rows = matching.slice(0, CALLS_SHOWN)
      .map((call) => [call.name, call.coverage, call.programs, call.executions, results(call)]);
  const shown = `${count(rows.length)} of ${count(matching.length)} calls`;
  const headings = ['Call', 'PCs', 'Programs', 'Executions', 'Results'];
  return [card(`${shown}, by the PCs that they reached first`,
      table(headings, rows, 'No enabled call matches.'))];
}
