// One run as a sequence chart, beside its source and its variables. Only the rows in view are drawn.

const rowHeight = 30;
const laneWidth = 190;
const gutter = 64;
const laneOf = (part) => `${part.pid} ${part.process}`;

/** For each step, where the messages that it receives came from. A channel is taken to be first in, first out. */
function arrowsOf(steps, lanes) {
  const byPid = new Map();
  const waiting = new Map();
  return steps.map((step, index) => {
    for (const part of step.parts ?? [step]) byPid.set(part.pid, lanes.get(laneOf(part))?.index ?? 0);
    const arrows = [];
    for (const message of step.messages ?? []) {
      const label = `${message.channel}(${message.fields.join(", ")})`;
      if (!waiting.has(label)) waiting.set(label, []);
      const lane = byPid.get(message.pid) ?? 0;
      if (message.action === "send") waiting.get(label).push({ from: lane, start: index });
      else if (waiting.get(label).length > 0) arrows.push({ ...waiting.get(label).shift(), to: lane, end: index, label });
    }
    return arrows;
  }).flat();
}

function chartPane(trace, choose) {
  const { steps, loop } = trace;
  const lanes = new Map();
  for (const part of steps.flatMap((step) => step.parts ?? [step]).sort((a, b) => a.pid - b.pid)) {
    const name = part.process ? `${part.process}(${part.pid})` : "";
    if (!lanes.has(laneOf(part))) lanes.set(laneOf(part), { index: lanes.size, name });
  }
  const arrows = arrowsOf(steps, lanes);
  const lane = lanes.size === 1 ? 2.5 * laneWidth : laneWidth;
  const width = gutter + Math.max(1, lanes.size) * lane;
  const picture = svg("svg", { width, height: 460 });
  const height = `${Math.max(460, (steps.length + 2) * rowHeight)}px`;
  const node = html("div", { class: "pane chart", scroll: () => draw() }, html("div", { style: `height: ${height}` }, picture));
  let current = 0;

  function draw() {
    const x = (index) => gutter + (index + 0.5) * lane;
    const y = (index) => (index + 1.5) * rowHeight - node.scrollTop;
    const first = Math.max(0, Math.floor(node.scrollTop / rowHeight) - 1);
    const last = Math.min(steps.length, first + 18);
    const [rows, lines, boxes] = [[], [], []];
    for (let index = first; index < last; ++index) {
      const top = y(index) - rowHeight / 2;
      rows.push(
        svg("rect", { class: index + 1 === current ? "row now" : "row", y: top, width, height: rowHeight, click: () => choose(index + 1) }),
        loop !== null && index >= loop && svg("rect", { class: "cycle", y: top, width: 5, height: rowHeight }),
        svg("text", { class: "faint", x: gutter - 8, y: y(index) + 4, "text-anchor": "end" }, index + 1));
      const texts = new Map();
      for (const part of steps[index].parts ?? [steps[index]])
        texts.set(laneOf(part), [...(texts.get(laneOf(part)) ?? []), part.text]);
      for (const [key, parts] of texts) {
        const text = clipped(parts.join("; "), Math.floor((lane - 24) / 7.6));
        const [middle, half] = [x(lanes.get(key).index), 3.8 * text.length + 6];
        boxes.push(svg("g", { click: () => choose(index + 1) }, svg("title", {}, parts.join("; ")),
          svg("rect", { class: "box", x: middle - half, width: 2 * half, y: y(index) - 10, height: 20, rx: 4 }),
          svg("text", { x: middle, y: y(index) + 4, "text-anchor": "middle" }, text)));
      }
    }
    for (const { index } of lanes.values()) lines.push(svg("line", { class: "rule", x1: x(index), x2: x(index), y2: 460 }));
    for (const { from, to, start, end, label } of arrows) {
      if (end < first || start >= last) continue;
      // It ends on the top of the receiver's box, so that its head shows.
      const [x1, y1, x2, y2] = [x(from), y(start) + (end > start ? 10 : -13), x(to), y(end) - 13];
      const angle = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
      lines.push(svg("g", { class: "arrow" }, svg("title", {}, label), svg("line", { x1, y1, x2, y2 }),
        svg("path", { d: "M0 0l-8 -3v6z", transform: `translate(${x2} ${y2}) rotate(${angle})` })));
    }
    const heads = [...lanes.values()].map(({ index, name }) =>
      svg("text", { x: x(index), y: 19, "text-anchor": "middle", style: "font-weight: 600" }, clipped(name, 24)));
    picture.replaceChildren();
    fill(picture, {}, [rows, lines, boxes, svg("rect", { class: "head", width, height: rowHeight - 2 }), heads]);
  }

  function show(position) {
    current = position;
    const top = (position - 1) * rowHeight;
    node.scrollTop = Math.min(Math.max(node.scrollTop, top - 12 * rowHeight), top - rowHeight);
    const middle = gutter + ((lanes.get(laneOf(steps[position - 1] ?? {}))?.index ?? 0) + 0.5) * lane;
    if (middle < node.scrollLeft || middle > node.scrollLeft + node.clientWidth) node.scrollLeft = middle - node.clientWidth / 2;
    draw();
  }
  return { node, show };
}

/** Position 0 is the initial state, and position n the state after step n. */
function traceView(property, sources, unreached) {
  const { told, start_values: start = {} } = property.trace;
  const steps = property.trace.steps.slice(0, told);
  const loop = told === undefined ? property.trace.loop : null;
  const chart = chartPane({ steps, loop }, go);
  const panes = new Map();
  const variables = html("div", { class: "pane variables", tabindex: 0 });
  const slider = html("input", { type: "range", min: 0, max: steps.length, "aria-label": "step", input: () => go(Number(slider.value)) });
  const caption = html("p", { class: "caption", "aria-live": "polite" });
  let source = html("div", { class: "pane source" });
  let marked = [];
  let position = 0;

  function showSource(parts) {
    for (const line of marked) line.classList.remove("now");
    const file = parts.find((part) => sources.has(part.file))?.file ?? [...panes.keys(), ...sources.keys()][0];
    if (file === undefined) return;
    if (!panes.has(file)) panes.set(file, sourcePane(file, sources.get(file), unreached));
    const { node, lines } = panes.get(file);
    if (node !== source) source.replaceWith((source = node));
    marked = parts.filter((part) => part.file === file).map((part) => lines[part.line - 1]).filter(Boolean);
    for (const line of marked) line.classList.add("now");
    const top = marked[0]?.offsetTop ?? node.scrollTop + 40;
    if (top < node.scrollTop + 40 || top > node.scrollTop + node.clientHeight - 40) node.scrollTop = top - node.clientHeight / 2;
  }

  function go(wanted) {
    slider.value = position = Math.min(Math.max(wanted, 0), steps.length);
    const step = steps[position - 1];
    const parts = step ? step.parts ?? [step] : [];
    const values = new Map(Object.entries(start));
    for (const { changes } of steps.slice(0, position)) for (const name in changes) values.set(name, changes[name]);
    variables.replaceChildren();
    fill(variables, {}, [...values].map(([name, value]) =>
      html("div", step && Object.hasOwn(step.changes, name) ? { class: "changed" } : {}, `${name} = ${value}`)));
    const passed = (step?.messages ?? []).map((one) => ` — ${one.action}s ${one.channel}(${one.fields.join(", ")})`);
    caption.textContent = step
      ? `Step ${count(position)} of ${count(steps.length)}: ${parts.map((part) => part.text).join("; ")}${passed.join("")}` +
        (step.output ? ` — prints ${step.output}` : "")
      : "The initial state";
    chart.show(position);
    showSource(parts);
  }

  const forward = () => go(position === steps.length && loop !== null && loop < steps.length ? loop + 1 : position + 1);
  const back = () => go(position - 1);
  const keys = { ArrowRight: forward, ArrowDown: forward, ArrowLeft: back, ArrowUp: back, Home: () => go(0),
    End: () => go(steps.length), PageDown: () => go(position + 15), PageUp: () => go(position - 15) };
  const keydown = (event) => {
    if (!Object.hasOwn(keys, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  const node = html("section", { class: "trace", tabindex: 0, keydown, style: "outline: none" },
    html("h2", {}, `${property.verdict === "holds" ? "Scenario" : "Counterexample"} for ${property.name}`),
    loop !== null && html("p", { class: "violated" }, loop < steps.length
      ? `Steps ${count(loop + 1)} to ${count(steps.length)}, marked in red, repeat for ever.` : "The last state repeats for ever."),
    told !== undefined && html("p", {}, `The run was stopped, so only ${count(told)} of ${count(property.trace.steps.length)} steps are shown. trawl replay shows all.`),
    (property.advice ?? []).map((sentence) => html("p", {}, sentence)),
    html("div", { class: "controls" }, html("button", { click: back }, "Back"), html("button", { click: forward }, "Step"),
      slider, html("span", { class: "faint" }, "Keys: arrows, Page Up, Page Down, Home, End")),
    html("div", { class: "panes" }, chart.node, source, variables), caption);
  return { node, begin: () => { go(1); node.focus({ preventScroll: true }); } };
}
