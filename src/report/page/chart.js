// A run as a sequence chart. Only the rows in view are drawn.

const chartSizes = { head: 30, row: 28, label: 18, gutter: 48, narrowestLane: 150, letter: 7.6 };
const partsOf = (step) => step.parts ?? [step];
const laneOf = (part) => `${part.pid} ${part.process}`;
const processName = (part) => (part.process ? `${part.process}(${part.pid})` : "");
const messageText = (message) => `${message.channel}(${message.fields.join(", ")})`;

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

/** A lane for each process, also for one that never moves. */
function lanesOf(steps, positions) {
  const parts = [...new Map([...steps.flatMap(partsOf), ...positions].map((part) => [laneOf(part), part])).values()];
  return new Map(parts.sort((a, b) => a.pid - b.pid).map((part, index) => [laneOf(part), { index, name: processName(part) }]));
}

/** Every message that is sent, with its receipt if there is one. Of equal messages the oldest is received first. */
function arrowsOf(steps, lanes) {
  const laneByPid = new Map();
  const waiting = new Map();
  const arrows = [];
  steps.forEach((step, index) => {
    for (const part of partsOf(step)) laneByPid.set(part.pid, lanes.get(laneOf(part)).index);
    for (const message of step.messages ?? []) {
      const [label, lane] = [messageText(message), laneByPid.get(message.pid) ?? 0];
      if (!waiting.has(label)) waiting.set(label, []);
      if (message.action === "send") waiting.get(label).push(arrows[arrows.push({ label, from: lane, start: index }) - 1]);
      else Object.assign(waiting.get(label).shift() ?? {}, { to: lane, end: index });
    }
  });
  return arrows;
}

/** `waits` are the statements at which a deadlock leaves its processes. They make a last row. */
function chartPane({ steps, loop, positions, waits, fails }, choose) {
  const { head, row, label: labelHeight, gutter, narrowestLane, letter } = chartSizes;
  const lanes = lanesOf(steps, positions);
  const arrows = arrowsOf(steps, lanes);
  const received = grouped(arrows.filter(({ end }) => end !== undefined), ({ end }) => end);
  const unreceived = grouped(arrows.filter(({ end }) => end === undefined), ({ start }) => start);
  const rows = steps.length + (waits.length > 0 ? 1 : 0);
  // A row grows above for the labels of what it receives, and below for what nobody receives.
  const above = (index) => (received.has(index) ? labelHeight + 6 : 0);
  const tops = [head];
  for (let index = 0; index < rows; ++index) tops.push(tops[index] + above(index) + row + (unreceived.has(index) ? labelHeight : 0));

  const picture = svg("svg");
  const node = html("div", { class: "pane chart", tabindex: 0, "aria-label": "sequence chart", scroll: () => draw() },
    html("div", { style: `height: ${tops[rows] + row}px; min-height: 100%` }, picture));
  const laneWidth = () => Math.max(narrowestLane, (node.clientWidth - gutter) / Math.max(1, lanes.size));
  const x = (lane) => gutter + (lane + 0.5) * laneWidth();
  const y = (index) => tops[index] + above(index) + row / 2 - node.scrollTop;
  let current = 0;

  function rowAt(offset) {
    let [low, high] = [0, rows];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tops[middle + 1] <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  function box(lane, index, whole, kind) {
    const text = clipped(whole, Math.floor((laneWidth() - 20) / letter));
    const half = (letter * text.length) / 2 + 6;
    return svg("g", { class: kind, click: () => choose(index + 1) }, svg("title", {}, whole),
      svg("rect", { class: "box", x: x(lane) - half, width: 2 * half, y: y(index) - 10, height: 20, rx: 4 }),
      svg("text", { x: x(lane), y: y(index) + 4, "text-anchor": "middle" }, text));
  }

  function boxesOf(index) {
    if (index === steps.length) return waits.map((wait) => box(lanes.get(laneOf(wait)).index, index, `waits: ${wait.text}`, "waits"));
    const kind = fails && index + 1 === steps.length ? "failing" : undefined;
    return [...grouped(partsOf(steps[index]), laneOf)].map(([key, parts]) =>
      box(lanes.get(key).index, index, parts.map((part) => (part.label ? `${part.label}: ` : "") + (part.text ?? "")).join("; "), kind));
  }

  /** It ends on top of the receiver's box, so that its head shows. */
  function arrow({ from, to, start, end, label }) {
    const [x2, y2] = [x(to), y(end) - 12];
    const [x1, y1] = from === to ? [x2 - 14, Math.min(y(start) + 10, y2 - 8)] : [x(from), end > start ? y(start) + 10 : y2];
    const angle = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
    return svg("g", { class: "arrow" }, svg("title", {}, label), svg("line", { x1, y1, x2, y2 }),
      svg("path", { d: "M0 0l-8 -3v6z", transform: `translate(${x2} ${y2}) rotate(${angle})` }));
  }

  const lettersBeside = (lane, side) => Math.floor(((side > 0 ? lanes.size - lane - 0.5 : lane + 0.5) * laneWidth() - 18) / letter);

  /** Where its arrow does not cross it, if there is room. */
  function sideFor({ from, to, start, end }, text) {
    const toSender = Math.sign(from - to) || undefined;
    return toSender && start < end && text.length <= lettersBeside(to, -toSender) ? -toSender : toSender;
  }

  /** Beside a lane, on the side where it has more room unless `side` says. */
  function caption(lane, level, whole, kind, side = lane < lanes.size / 2 ? 1 : -1) {
    return svg("text", { class: kind, x: x(lane) + 14 * side, y: level, "text-anchor": side > 0 ? "start" : "end" },
      clipped(whole, lettersBeside(lane, side)), svg("title", {}, whole));
  }

  function labelsOf(index) {
    const texts = (list) => list.map(({ label }) => label).join(", ");
    return [
      [...grouped(received.get(index) ?? [], ({ to }) => to)].map(([lane, list]) =>
        caption(lane, y(index) - 20, texts(list), "arrow-label", sideFor(list[0], texts(list)))),
      [...grouped(unreceived.get(index) ?? [], ({ from }) => from)].map(([lane, list]) => svg("g", { class: "unreceived" },
        svg("line", { x1: x(lane), x2: x(lane), y1: y(index) + 10, y2: y(index) + 19 }),
        svg("circle", { cx: x(lane), cy: y(index) + 23, r: 4 }),
        caption(lane, y(index) + 27, `${texts(list)} not received`))),
    ];
  }

  function draw() {
    const [width, height] = [gutter + Math.max(1, lanes.size) * laneWidth(), node.clientHeight];
    const [first, last] = [rowAt(node.scrollTop), Math.min(rows, rowAt(node.scrollTop + height) + 1)];
    const shown = Array.from({ length: last - first }, (_, offset) => first + offset);
    const band = (index) => {
      const extent = { y: tops[index] - node.scrollTop, height: tops[index + 1] - tops[index] };
      return [svg("rect", { class: index + 1 === current ? "row now" : "row", ...extent, width, click: () => choose(index + 1) }),
        loop !== null && index >= loop && svg("rect", { class: "cycle", ...extent, width: 5 }),
        index < steps.length && svg("text", { class: "faint", x: gutter - 2, y: y(index) + 4, "text-anchor": "end" }, index + 1)];
    };
    picture.replaceChildren();
    fill(picture, { width: Math.floor(width), height }, [
      shown.map(band),
      [...lanes.values()].map(({ index }) => svg("line", { class: "rule", x1: x(index), x2: x(index), y2: height })),
      arrows.filter(({ start, end }) => end >= first && start < last).map(arrow),
      shown.map(boxesOf),
      shown.map(labelsOf),
      svg("rect", { class: "head", width, height: head - 2 }),
      [...lanes.values()].map(({ index, name }) =>
        svg("text", { class: "lane", x: x(index), y: 19, "text-anchor": "middle" }, clipped(name, Math.floor(laneWidth() / letter)))),
    ]);
  }

  function show(position) {
    current = position;
    const [top, bottom] = [tops[Math.max(0, position - 2)] - head, tops[Math.min(rows, position + 1)] + 8];
    node.scrollTop = Math.min(Math.max(node.scrollTop, bottom - node.clientHeight), top);
    const middle = x(lanes.get(laneOf(steps[position - 1] ?? {}))?.index ?? 0);
    if (Math.abs(middle - node.scrollLeft - node.clientWidth / 2) > (node.clientWidth - laneWidth()) / 2 + 1)
      node.scrollLeft = middle - node.clientWidth / 2;
    draw();
  }
  new ResizeObserver(draw).observe(node);
  return { node, show };
}
