// Bars and growth curves, as SVG that shrinks with the page.

const colours = ["#2a78d6", "#e0702b", "#2f9e63", "#b05cc6", "#c9434f", "#8a7a1e", "#1c9fb0", "#7a8494"];
const frame = { left: 56, top: 22, width: 390, height: 150 };
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** The axes. `levels` are pairs of a value and its share of the height. */
function canvas(title, labels, levels) {
  const step = frame.width / labels.length;
  const x = (index) => frame.left + (index + 0.5) * step;
  const y = (share) => frame.top + frame.height * (1 - share);
  const every = Math.ceil(labels.length / 7);
  const picture = svg("svg", { viewBox: `0 0 ${frame.left + frame.width + 16} ${y(0) + 26}`, role: "img", "aria-label": title },
    levels.map(([value, share]) => [
      svg("line", { class: "rule", x1: frame.left, x2: frame.left + frame.width, y1: y(share), y2: y(share) }),
      svg("text", { class: "faint", x: frame.left - 6, y: y(share) + 4, "text-anchor": "end" }, compact.format(value))]),
    labels.map((label, index) => index % every === 0 &&
      svg("text", { class: "faint", x: x(index), y: y(0) + 18, "text-anchor": "middle" }, clipped(String(label), Math.floor(step * every / 7.6)))));
  return { picture, x, y, step };
}

function figure(title, picture, series, note) {
  const key = ({ name }, which) => html("span", { class: "key" }, html("span", { style: `color: ${colours[which % colours.length]}` }, "● "), name);
  return html("div", { class: "plot" }, html("h3", {}, title), picture,
    series.length > 1 && html("p", {}, series.map(key)), note && html("p", { class: "faint" }, note));
}

/** Each of `series` is {name, values}, with a value for each label. Several are stacked. */
function bars(title, labels, series) {
  const top = Math.max(...labels.map((_, index) => series.reduce((sum, { values }) => sum + values[index], 0))) || 1;
  const { picture, x, y, step } = canvas(title, labels, [0, 0.5, 1].map((share) => [top * share, share]));
  const width = Math.min(0.84 * step, 60);
  labels.forEach((label, index) => {
    let below = 0;
    series.forEach(({ name, values }, which) => {
      const share = values[index] / top;
      below += share;
      add(picture, svg("rect", { class: "bar", x: x(index) - width / 2, width, y: y(below), height: frame.height * share, fill: colours[which] },
        svg("title", {}, `${label}: ${count(values[index])}${name ? " " + name : ""}`)));
    });
  });
  return figure(title, picture, series);
}

/**
 * On a logarithmic scale that spans just the data. Each of `series` is {name, points}, with {value, isBound} or
 * undefined for each label. A lower bound says nothing about the trend, so no line leads to it.
 */
function growth(title, labels, series) {
  const all = series.flatMap(({ points }) => points).filter(Boolean);
  if (all.length === 0) return undefined;
  const power = (value) => Math.log10(Math.max(value, 0.1));
  const low = Math.floor(Math.min(...all.map(({ value }) => power(value))));
  const high = Math.max(low + 1, Math.ceil(Math.max(...all.map(({ value }) => power(value)))));
  const share = (value) => (power(value) - low) / (high - low);
  const levels = [];
  for (let level = low; level <= high; level += Math.ceil((high - low) / 5)) levels.push([10 ** level, share(10 ** level)]);
  const { picture, x, y, step } = canvas(title, labels, levels);

  series.forEach(({ name, points }, which) => {
    const stroke = colours[which % colours.length];
    // Series with equal values would hide each other.
    const across = (index) => x(index) + (which - (series.length - 1) / 2) * Math.min(8, step / 2 / series.length);
    const exact = points.flatMap((point, index) => (point && !point.isBound ? [`${across(index)},${y(share(point.value))}`] : []));
    if (exact.length > 1) add(picture, svg("polyline", { fill: "none", stroke, "stroke-width": 2, points: exact.join(" ") }));
    points.forEach((point, index) => {
      if (!point) return;
      const tip = svg("title", {}, `${[labels[index], name].filter(Boolean).join(" ")}: ${point.isBound ? "at least " : ""}${count(point.value)}`);
      const [cx, cy] = [across(index), y(share(point.value))];
      add(picture, point.isBound
        ? svg("path", { class: "bound", stroke, d: `M${cx - 5} ${cy}h10m-5 0v-16m-4 5l4 -5l4 5` }, tip)
        : svg("circle", { cx, cy, r: 3.5, fill: stroke }, tip));
    });
  });
  return figure(title, picture, series, all.some(({ isBound }) => isBound) && "An arrow marks a lower bound: that search did not finish.");
}
