// @ts-check
// The page that shows requests flowing through the components.
import {get, total} from './api.js';
import {card, count, el, table} from './dom.js';

/** @typedef {import('./api.js').Component} Component */

const FLOW_COUNTERS = ['given', 'accepted', 'in_flight'];

/** @type {import('./api.js').State | undefined} */
let earlier;

/** @returns {Promise<Node[]>} */
export async function pipeline() {
  const state = await get('state');
  const {components} = state.pipeline;
  const before = earlier;
  earlier = state;

  /** @type {(component: Component, counter: string) => number} */
  const rate = (component, counter) => {
    const old = before?.pipeline.components.filter(({name}) => name === component.name) ?? [];
    return (total([component], counter) - total(old, counter)) /
        (state.seconds - (before?.seconds ?? 0));
  };
  /** @type {(component: Component) => Component[]} */
  const inputs = ({links}) => links.filter(({role}) => role === 'source')
      .flatMap(({to}) => components.filter(({name}) => name === to));

  /** @type {(component: Component) => HTMLElement} */
  const flow = (component) => {
    const isSource = component.counters.some(({name}) => name === 'given');
    const speed = rate(component, isSource ? 'given' : 'executions');
    const facts = [`${count(speed)}/s`];
    if (isSource) {
      facts.push(`${count(total([component], 'in_flight'))} in flight`);
    }
    if (component.queue) {
      facts.push(`${count(total([component], 'accepted') - total([component], 'given'))} queued`);
    }
    const look = !component.constructed ? '.unborn' : speed > 0 ? '.busy' : '';
    const stage = el(`div.stage${look}`, el('b', component.name), el('p.soft', facts.join(' · ')));
    stage.title = `${component.type}: ${component.summary}`;
    const above = inputs(component).map(flow);
    return el('div.flow', el('div.inputs', ...above), above.length > 1 ? el('div.pipe') : '', stage,
        isSource ? el('div.pipe') : '');
  };

  const drawn = components.flatMap(inputs);
  const ends = components.filter(
      (component) => inputs(component).length > 0 && !drawn.includes(component));
  const counters = components.flatMap((component) => component.counters
      .filter(({name}) => !FLOW_COUNTERS.includes(name))
      .map(({name, help, value}) => [
        el('span.number', component.name), Object.assign(el('span', name), {title: help}), value]));
  return [el('div.row', card('Requests flow downwards', ...ends.map(flow)),
      card('Counters', table(['Component', 'Counter', 'Value'], counters, 'None.')))];
}
