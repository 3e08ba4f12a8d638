// Elements, tables and plots. Text from a model only ever becomes a text node or an attribute's value.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child || child === 0) node.append(child);
  return node;
}

const html = (name, attributes = {}, ...children) => fill(document.createElement(name), attributes, children);
const svg = (name, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const count = (number) => number.toLocaleString("en-US");
const badge = (verdict) => html("span", { class: verdict }, verdict);
const clipped = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

function table(headings, rows, attributes = {}) {
  const row = (cells, kind) => html("tr", {}, cells.map((cell) => html(kind, {}, cell)));
  return html("table", attributes, row(headings, "th"), rows.map((cells) => row(cells, "td")));
}

/** Each of `series` is {name, values}, with a value for each of `labels`. One series becomes bars. */
function plot(title, labels, series, logarithmic = false) {
  const colours = ["#2a78d6", "#e0702b", "#2f9e63", "#b05cc6", "#c9434f", "#8a7a1e", "#1c9fb0", "#7a8494"];
  const [left, width, height] = [64, 380, 150];
  const scale = logarithmic ? (value) => Math.log10(Math.max(value, 1)) : (value) => value;
  const highest = Math.max(1e-9, ...series.map(({ values }) => Math.max(...values.map((value) => scale(value ?? 0)))));
  const top = logarithmic ? Math.max(1, Math.ceil(highest)) : highest;
  const step = width / labels.length;
  const x = (index) => left + (index + 0.5) * step;
  const y = (scaled) => 10 + height * (1 - scaled / top);
  const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
  const picture = svg("svg", { width: left + width + 16, height: height + 34, role: "img", "aria-label": title });

  for (const level of new Set([0, logarithmic ? Math.round(top / 2) : top / 2, top])) {
    picture.append(
      svg("line", { class: "rule", x1: left, x2: left + width, y1: y(level), y2: y(level) }),
      svg("text", { class: "faint", x: left - 6, y: y(level) + 4, "text-anchor": "end" },
        short.format(logarithmic ? 10 ** level : level)));
  }
  labels.forEach((label, index) => {
    if (index % Math.ceil(labels.length / 7) !== 0) return;
    picture.append(svg("text", { class: "faint", x: x(index), y: height + 28, "text-anchor": "middle" },
      clipped(String(label), 7)));
  });
  const legend = html("p");
  series.forEach(({ name, values }, which) => {
    const colour = colours[which % colours.length];
    const points = values.map((value, index) => ({ value, index })).filter(({ value }) => value !== undefined);
    const isLine = series.length > 1 || logarithmic;
    if (isLine) {
      picture.append(svg("polyline", { fill: "none", stroke: colour, "stroke-width": 2,
        points: points.map(({ value, index }) => `${x(index)},${y(scale(value))}`).join(" ") }));
    }
    for (const { value, index } of points) {
      const tip = svg("title", {}, `${labels[index]}: ${count(value)}`);
      picture.append(isLine
        ? svg("circle", { cx: x(index), cy: y(scale(value)), r: 3, fill: colour }, tip)
        : svg("rect", { x: x(index) - 0.42 * step, width: 0.84 * step, y: y(value), height: y(0) - y(value), fill: colour }, tip));
    }
    if (series.length > 1) legend.append(html("span", { style: `color: ${colour}` }, " ● "), name);
  });
  return html("div", { class: "plot", style: "max-width: 470px" }, html("h3", {}, title), picture, legend);
}

function sourcePane(file, text, unreached) {
  const never = new Set(unreached.filter((one) => one.file === file && one.kind === "statement").map((one) => one.line));
  const lines = text.replace(/\n$/, "").split("\n").map((line, index) =>
    html("div", { "data-line": index + 1, ...(never.has(index + 1) && { class: "unreached", title: "never executed" }) }, line));
  return { lines, node: html("div", { class: "pane source", tabindex: 0 }, html("div", { class: "file" }, file), lines) };
}
