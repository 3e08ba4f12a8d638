// Elements, tables and the page's address. Text from a model only ever becomes a text node or an attribute's value.

const data = JSON.parse(document.getElementById("data").textContent);
const moreData = (name) => data.more.filter(([key]) => key === name).map(([, value]) => value);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child || child === 0) node.append(child);
  return node;
}

const html = (name, attributes = {}, ...children) => fill(document.createElement(name), attributes, children);
const svg = (name, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const add = (node, ...children) => fill(node, {}, children);
const count = (number) => number.toLocaleString("en-US");
const badge = (verdict) => html("span", { class: verdict }, verdict);
const clipped = (text, most) => (text.length > most ? text.slice(0, Math.max(1, most - 1)) + "…" : text);
const placed = (one) => (one.file ? `${one.file}${one.line ? ":" + one.line : ""}: ` : "") + one.message;

/** A wide table scrolls by itself, and not with the page. */
function table(headings, rows, attributes = {}) {
  const row = (cells, kind) => html("tr", {}, cells.map((cell) => html(kind, {}, cell)));
  return html("div", { class: "scroller" }, html("table", attributes, row(headings, "th"), rows.map((cells) => row(cells, "td"))));
}

/** A listener for `keydown` that runs the action of a plain key, and leaves the others to the browser. */
const onKeys = (actions) => (event) => {
  if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[event.key]();
};

/** Scrolls `pane`, and never the page, until `node` shows. */
function reveal(pane, node) {
  const margin = 40;
  if (!node || (node.offsetTop >= pane.scrollTop + margin && node.offsetTop <= pane.scrollTop + pane.clientHeight - margin)) return;
  pane.scrollTop = node.offsetTop - pane.clientHeight / 2;
}

/** What is shown, as `#run=2&property=deadlock&step=7`, so that a link or a reload comes back to it. */
const address = {
  // Browsers ignore a page that changes its address too often, as a key that is held down would.
  burst: 40,
  pause: 300,
  recent: 0,
  timer: undefined,
  shown: new URLSearchParams(),
  read() {
    clearTimeout(this.timer);
    this.shown = new URLSearchParams(location.hash.slice(1));
  },
  get(name) {
    return this.shown.get(name) ?? undefined;
  },
  number(name) {
    return /^\d+$/.test(this.get(name) ?? "") ? Number(this.get(name)) : undefined;
  },
  set(members) {
    for (const [name, value] of Object.entries(members)) {
      if (value === undefined) this.shown.delete(name);
      else this.shown.set(name, value);
    }
    const write = () => history.replaceState(null, "", `#${this.shown}`);
    clearTimeout(this.timer);
    if (this.recent >= this.burst) {
      this.timer = setTimeout(write, this.pause);
      return;
    }
    ++this.recent;
    setTimeout(() => --this.recent, 10000);
    write();
  },
};
