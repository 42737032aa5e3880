// @ts-check
// What the server gives. The SDK's headers define these.

/**
 * @typedef {{name: string, help: string, value: number, gauge: boolean}} Counter
 * @typedef {{name: string, type: string, summary: string, constructed: boolean, queue: boolean,
 *     progress: string, links: {role: string, to: string}[], counters: Counter[]}} Component
 * @typedef {{seconds: number, pipeline: {components: Component[]},
 *     history: {seconds: number, executions: number, coverage: number}[]}} State
 * @typedef {{slot: number, state: string, seconds: number, rate: number, boots: number,
 *     last_failure: string, console: string}} Machine
 * @typedef {{id: string, title: string, dir: string, count: number, last_seen: number,
 *     has_program: boolean, has_c_program: boolean, report: string, log: string,
 *     program: string, c_program: string}} Crash
 * @typedef {{id: number, text: string, calls: string[], signal: number}} Program
 * @typedef {{name: string, executions: number, programs: number, coverage: number,
 *     results: Record<string, number>, held_back: string}} Call
 * @typedef {{state: State, machines: {machines: Machine[]}, crashes: Crash[],
 *     corpus: {programs: Program[]}, calls: {calls: Call[]}}} Answers
 */

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Record<string, string>} query
 * @returns {Promise<Answers[Name]>}
 */
export async function get(name, query = {}) {
  const response = await fetch(`api/${name}?${new URLSearchParams(query)}`);
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.json();
}

/** @type {(components: Component[], name: string) => number} */
export const total = (components, name) => components.flatMap((component) => component.counters)
    .reduce((sum, counter) => sum + (counter.name === name ? counter.value : 0), 0);
