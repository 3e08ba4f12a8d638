// One run, step by step: its chart beside its source and its variables.

const stepsPerPage = 15;

function valuesAfter(start, steps) {
  const values = new Map(Object.entries(start));
  for (const { changes, removed = [] } of steps) {
    for (const name of removed) values.delete(name);
    for (const name in changes) values.set(name, changes[name]);
  }
  return values;
}

function stepText(step) {
  const passed = (step.messages ?? []).map((one) => ` — ${one.action}s ${messageText(one)}`);
  return partsOf(step).map((part) => part.text).join("; ") + passed.join("") + (step.output ? ` — prints ${step.output}` : "");
}

/** Position 0 is the initial state, and position n the state after step n. */
function traceView(result, property) {
  const { told, start_values: start = {}, positions = [] } = property.trace;
  const steps = property.trace.steps.slice(0, told);
  const loop = told === undefined ? property.trace.loop : null;
  const waits = property.kind === "deadlock" ? positions.filter((position) => !position.may_stop) : [];
  const fails = told === undefined && steps.length > 0 && ["assertion", "error"].includes(property.kind);
  const chart = chartPane({ steps, loop, positions, waits, fails }, go);
  const panes = new Map();
  const variables = html("div", { class: "pane variables", tabindex: 0, "aria-label": "variables" });
  const slider = html("input", { type: "range", min: 0, max: steps.length, "aria-label": "step", input: () => go(Number(slider.value)) });
  const caption = html("p", { class: "caption", "aria-live": "polite" });
  let source = html("div", { class: "pane source" });
  const undo = [];
  let position = 0;

  /** Each mark is a statement with its `kind` and maybe a `note`. The first is brought into view. */
  function showMarks(marks) {
    for (const action of undo.splice(0)) action();
    const file = marks.find((mark) => sources.has(mark.file))?.file ?? source.getAttribute("aria-label") ?? [...sources.keys()][0];
    if (file === undefined) return;
    if (!panes.has(file)) panes.set(file, sourcePane(file, result));
    const { node, lines } = panes.get(file);
    if (node !== source) source.replaceWith((source = node));
    const here = marks.filter((mark) => mark.file === file && lines[mark.line - 1]);
    for (const [number, list] of grouped(here, (mark) => mark.line)) {
      const [line, kinds] = [lines[number - 1], list.map((mark) => mark.kind)];
      const notes = list.flatMap((mark) => mark.note ?? []);
      line.classList.add(...kinds);
      if (notes.length > 0) line.dataset.note = notes.join(", ");
      undo.push(() => {
        line.classList.remove(...kinds);
        delete line.dataset.note;
      });
    }
    reveal(node, lines[here[0]?.line - 1]);
  }

  function marksOf(step) {
    const parts = step ? partsOf(step) : [];
    const marks = parts.map((part) => ({ ...part, kind: "now" }));
    if (position < steps.length) return marks;
    const failing = parts.find((part) => property.message?.endsWith(`${part.file}:${part.line}`)) ?? parts.at(-1);
    return [...(fails ? [{ ...failing, kind: "failing", note: "fails here" }] : []),
      ...waits.map((wait) => ({ ...wait, kind: "waits", note: `${processName(wait)} waits here` })), ...marks];
  }

  function go(wanted) {
    slider.value = position = Math.min(Math.max(wanted, 0), steps.length);
    const step = steps[position - 1];
    const scrolled = variables.scrollTop;
    variables.replaceChildren();
    add(variables, [...valuesAfter(start, steps.slice(0, position))].map(([name, value]) =>
      html("div", { class: Boolean(step) && Object.hasOwn(step.changes, name) && "changed" }, `${name} = ${value}`)));
    variables.scrollTop = scrolled;
    reveal(variables, variables.querySelector(".changed"));
    caption.textContent = step ? `Step ${count(position)} of ${count(steps.length)}: ${stepText(step)}` : "The initial state";
    chart.show(position);
    showMarks(marksOf(step));
    address.set({ property: property.name, step: position });
  }

  const hasCycle = loop !== null && loop < steps.length;
  const forward = () => go(position === steps.length && hasCycle ? loop + 1 : position + 1);
  const back = () => go(position - 1);
  // The source and the variables keep these keys for their own scrolling.
  const keydown = onKeys({ ArrowRight: forward, ArrowDown: forward, ArrowLeft: back, ArrowUp: back, Home: () => go(0),
    End: () => go(steps.length), PageDown: () => go(position + stepsPerPage), PageUp: () => go(position - stepsPerPage) });
  chart.node.addEventListener("keydown", keydown);
  const node = html("section", { class: "trace" },
    html("h2", {}, `${property.verdict === "holds" ? "Scenario" : "Counterexample"} for ${property.name}`),
    loop !== null && html("p", { class: "violated" }, hasCycle
      ? `Steps ${count(loop + 1)} to ${count(steps.length)}, marked in red, repeat for ever.` : "The last state repeats for ever."),
    told !== undefined && html("p", {}, `The run was stopped, so only ${count(told)} of ${count(property.trace.steps.length)} steps are shown. trawl replay shows all.`),
    html("div", { class: "controls", keydown }, html("button", { click: back }, "Back"), html("button", { click: forward }, "Step"),
      slider, html("span", { class: "faint" }, "In the chart: arrows, Page Up, Page Down, Home, End")),
    caption, html("div", { class: "panes" }, chart.node, source, variables),
    waits.length > 0 && html("ul", { class: "waiting" }, waits.map((wait) =>
      html("li", {}, `${processName(wait)} waits at ${wait.file}:${wait.line}: `, html("code", {}, wait.text)))));
  // A reader wants to see first what goes wrong: the end of the run, or the start of its cycle.
  return { node, chart: chart.node, begin: (step) => go(step ?? (hasCycle ? loop + 1 : steps.length)) };
}
