// @ts-check
// Shows the data that plugins/cover/html.cpp embeds. The address ends in #path or #path:line.

/** @typedef {[name: string, line: number, reached: number, total: number]} Func */
/** @typedef {{path: string, reached: number, total: number, functions: Func[]}} Listing */
/** @typedef {{kernel: string, pcs: number, points: number, programs: number, files: Listing[]}} Index */
/** @typedef {[line: number, reached: number, points: number, program?: number, call?: number]} Line */
/** @typedef {{source: string | null, edited: boolean, lines: Line[]}} Details */
/** @typedef {Record<string, {id: number, text: string}>} Programs */
/**
 * A folder, or a file if `file` is its place in the index.
 * @typedef {{name: string, path: string, reached: number, total: number, file?: number,
 *            children: Map<string, Entry>, view?: HTMLElement}} Entry
 */

const MOST_FOUND = 200;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Strings become text, never markup.
 * @param {string} tag @param {string} classes @param {...(Node | string)} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

/** @param {HTMLElement} element @param {string} path @param {number} [line] */
function linked(element, path, line) {
  element.setAttribute('href', `#${encodeURI(path)}${line ? `:${line}` : ''}`);
  return element;
}

/** @param {string} id @returns {Promise<any>} */
function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent ?? ''), (c) => c.charCodeAt(0));
  const { DecompressionStream } = /** @type {any} */ (globalThis);
  const packed = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(packed.pipeThrough(new DecompressionStream('deflate'))).json();
}

/** @param {number} reached @param {number} total */
const percent = (reached, total) => `${((100 * reached) / Math.max(total, 1)).toFixed(1)}%`;

/** @param {string} tag @param {string} name @param {number} reached @param {number} total */
function row(tag, name, reached, total) {
  const fill = make('span', '');
  fill.style.width = percent(reached, total);
  const count = `${reached.toLocaleString()} of ${total.toLocaleString()} lines`;
  const element = make(tag, reached ? 'row' : 'row untouched', make('span', 'name', name),
    make('span', 'count', count), make('span', 'bar', fill),
    make('span', 'percent', percent(reached, total)));
  element.title = `${name}: ${count}`;
  return element;
}

/** @param {Entry} entry */
const entryLink = (entry) => linked(row('a', entry.name, entry.reached, entry.total), entry.path);

/** @param {Listing} file @param {Func} func */
const functionLink = (file, [name, line, reached, total]) =>
  linked(row('a', name, reached, total), file.path, line);

/**
 * The folder of a module outside the kernel's tree is one step.
 * @param {string} path
 */
function steps(path) {
  return path.startsWith('/') ? path.split(/(?<=\/)(?=[^/]+$)/) : path.split(/(?<=\/)/);
}

/** @param {Listing[]} files */
function buildTree(files) {
  /** @type {Entry} */
  const root = { name: 'All', path: '', reached: 0, total: 0, children: new Map() };
  files.forEach((file, number) => {
    const chain = [root];
    for (const name of steps(file.path)) {
      const { children, path } = chain[chain.length - 1];
      const shown = name.replace(/^\/.*(?=\/[^/]+\/$)/, '…');
      const child = children.get(name) ??
        { name: shown, path: path + name, reached: 0, total: 0, children: new Map() };
      children.set(name, child);
      chain.push(child);
    }
    chain[chain.length - 1].file = number;
    for (const entry of chain) {
      entry.reached += file.reached;
      entry.total += file.total;
    }
  });
  return root;
}

/** @param {Entry} folder */
const foldersFirst = (folder) => [...folder.children.values()]
  .sort((a, b) => Number(a.file !== undefined) - Number(b.file !== undefined));

/** @param {Entry} entry @returns {HTMLElement} */
function branch(entry) {
  if (entry.file !== undefined) {
    return entry.view = entryLink(entry);
  }
  const summary = row('summary', entry.name, entry.reached, entry.total);
  return entry.view = make('details', '', summary, make('div', '', ...foldersFirst(entry).map(branch)));
}

/** @param {HTMLElement} scope @param {Element | undefined} element */
function choose(scope, element) {
  scope.querySelector('.chosen')?.classList.remove('chosen');
  element?.classList.add('chosen');
}

/** @param {Listing} file @param {Details} details */
function sourceView(file, details) {
  const marks = new Map(details.lines.map((line) => [line[0], line]));
  const texts = details.source?.replace(/\n$/, '').split('\n') ?? [];
  const view = make('div', 'source');
  const last = Math.max(texts.length, ...marks.keys());
  for (let number = 1; number <= last; number++) {
    const [, reached, points] = marks.get(number) ?? [];
    const state = !points ? '' : !reached ? 'missed' : reached < points ? 'partly' : 'reached';
    const line = make(reached ? 'a' : 'div', `line ${state}`, texts[number - 1] ?? '');
    line.dataset.number = String(number);
    if (points) {
      line.title = `${reached} of ${points} coverage points`;
    }
    view.append(reached ? linked(line, file.path, number) : line);
  }
  return view;
}

/** @param {Details} details */
function notices(details) {
  if (details.source === null) {
    return [make('p', 'notice', 'The source was not found. Name its folder with --source.')];
  }
  return details.edited
    ? [make('p', 'notice', 'This file has changed since the build, so lines may have moved.')] : [];
}

class Report {
  /** @param {Index} index @param {Programs} programs */
  constructor(index, programs) {
    this.index = index;
    this.programs = programs;
    this.root = buildTree(index.files);
    /** @type {{entry: Entry, details: Details, view: HTMLElement} | undefined} */
    this.open = undefined;
    byId('tree').append(...foldersFirst(this.root).map(branch));
    byId('kernel').textContent = byId('kernel').title = index.kernel;
    for (const [figure, label] of [
      [percent(this.root.reached, this.root.total), `of ${this.root.total.toLocaleString()} lines`],
      [index.pcs.toLocaleString(), `of ${index.points.toLocaleString()} PCs`],
      [index.programs.toLocaleString(), 'programs'],
    ]) {
      byId('totals').append(make('dt', '', figure), make('dd', '', label));
    }
  }

  async navigate() {
    const address = location.hash;
    const [, path, line] = decodeURI(address).match(/^#(.*?)(?::(\d+))?$/) ?? [];
    const chain = [this.root];
    for (const name of steps(path ?? '')) {
      const child = chain[chain.length - 1].children.get(name);
      chain.push(...(child ? [child] : []));
    }
    const entry = chain[chain.length - 1];
    const fresh = entry.file !== undefined && entry !== this.open?.entry;
    const details = fresh ? await unpack(`file-${entry.file}`) : undefined;
    if (address !== location.hash) {
      return;
    }
    this.showPlace(chain);
    if (entry.file === undefined) {
      this.open = undefined;
      byId('content').replaceChildren(...foldersFirst(entry).map(entryLink));
    } else if (fresh) {
      this.showFile(entry, this.index.files[entry.file], details);
    }
    this.showLine(Number(line));
  }

  /** @param {Entry[]} chain */
  showPlace(chain) {
    const entry = chain[chain.length - 1];
    const crumbs = chain.map((step) => linked(make('a', '', step.path ? step.name : 'All/'), step.path));
    const keys = entry.file === undefined ? [] : ['missed', 'partly', 'reached'];
    byId('heading').replaceChildren(...crumbs, ...keys.map((key) => make('span', `key ${key}`, key)));
    byId('functions').hidden = entry.file === undefined;
    chain.slice(1, -1).forEach((step) => step.view?.setAttribute('open', ''));
    choose(byId('tree'), entry.view);
    entry.view?.scrollIntoView({ block: 'nearest' });
  }

  /** @param {Entry} entry @param {Listing} file @param {Details} details */
  showFile(entry, file, details) {
    this.open = { entry, details, view: sourceView(file, details) };
    byId('content').replaceChildren(...notices(details), this.open.view);
    byId('content').scrollTo(0, 0);
    byId('functions').replaceChildren(make('h3', '', 'Functions'),
      ...file.functions.map((func) => functionLink(file, func)));
  }

  /** @param {number} number */
  showLine(number) {
    const [, , , witness, call] = this.open?.details.lines.find((line) => line[0] === number) ?? [];
    byId('program').hidden = witness === undefined;
    if (witness !== undefined) {
      const { id, text } = this.programs[witness];
      const calls = text.trimEnd().split('\n');
      byId('program').replaceChildren(
        make('h3', '', `Line ${number} is reached by program #${id}`),
        ...calls.map((line, position) => make('pre', position === call ? 'chosen' : '', line)));
    }
    const line = this.open?.view.children[number - 1];
    choose(byId('content'), line);
    const frame = byId('content').getBoundingClientRect();
    const place = line?.getBoundingClientRect();
    if (place && (place.top < frame.top || place.bottom > frame.bottom)) {
      byId('content').scrollBy(0, place.top - frame.top - frame.height / 3);
    }
  }

  /** @param {string} words */
  search(words) {
    const { files } = this.index;
    /** @param {string} name */
    const matches = (name) => words !== '' && name.toLowerCase().includes(words);
    const found = [
      ...files.filter((file) => matches(file.path))
        .map((file) => () => linked(row('a', file.path, file.reached, file.total), file.path)),
      ...files.flatMap((file) => file.functions.filter(([name]) => matches(name))
        .map((func) => () => functionLink(file, func))),
    ];
    const more = found.length > MOST_FOUND ? `; the first ${MOST_FOUND} are shown` : '';
    byId('tree').hidden = words !== '';
    byId('found').hidden = words === '';
    byId('found').replaceChildren(make('h3', '', `${found.length} found${more}`),
      ...found.slice(0, MOST_FOUND).map((view) => view()));
  }
}

Promise.all([unpack('index'), unpack('programs')]).then(([index, programs]) => {
  const report = new Report(index, programs);
  const search = /** @type {HTMLInputElement} */ (byId('search'));
  search.addEventListener('input', () => report.search(search.value.trim().toLowerCase()));
  addEventListener('hashchange', () => report.navigate());
  return report.navigate();
});
