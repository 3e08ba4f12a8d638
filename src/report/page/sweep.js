// A sweep: the grid of verdicts, the growth, and the run that is chosen.

const notDefined = "undefined";
const valueIn = (run, name) => run.defines[name] ?? notDefined;
const isExhaustive = (search) => search.complete && search.exact;

function compareValues(a, b) {
  if (a === notDefined || b === notDefined) return (b === notDefined) - (a === notDefined);
  return Number(a) - Number(b) || a.localeCompare(b, "en", { numeric: true });
}

/** The size of the model is that of its safety search. The others multiply it by their claims. */
function statesOf(run) {
  if (run.searches.length === 0) return undefined;
  const search = run.searches.find(({ name }) => name === "safety") ?? run.searches.reduce((a, b) => (b.states > a.states ? b : a));
  return { value: search.states, isBound: !isExhaustive(search) };
}

function millisecondsOf(run) {
  if (run.searches.length === 0) return undefined;
  return { value: 1000 * run.searches.reduce((sum, search) => sum + search.seconds, 0), isBound: !run.searches.every(isExhaustive) };
}

/** Returns the view of the chosen run's trace, if it has one. */
function showSweep({ runs, smallest_failure: smallest }, into) {
  const valuesOf = (name) => [...new Set(runs.map((run) => valueIn(run, name)))].sort(compareValues);
  // The macro with the most values runs down the grid, and along the plots.
  const [main = "", ...others] = [...new Set(runs.flatMap((run) => Object.keys(run.defines)))]
    .sort((a, b) => valuesOf(b).length - valuesOf(a).length);
  const labels = valuesOf(main);
  const setting = (run, names) => names.map((name) => `${name}=${valueIn(run, name)}`).join(" ");
  const byOthers = (a, b) => others.reduce((order, name) => order || compareValues(valueIn(a, name), valueIn(b, name)), 0);
  const columns = [...grouped([...runs].sort(byOthers), (run) => setting(run, others))]
    .map(([name, list]) => ({ name, runs: labels.map((label) => list.find((run) => valueIn(run, main) === label)) }));

  const detail = html("div", { class: "run" });
  const cells = new Map();
  function open(run) {
    for (const [other, cell] of cells) cell.setAttribute("aria-pressed", other === run);
    address.set({ run: runs.indexOf(run) });
    detail.replaceChildren(html("h2", {}, "The run with " + setting(run, [main, ...others])));
    return showResult(run, detail);
  }
  function choose(run) {
    if (!run) return;
    address.set({ property: undefined, step: undefined });
    open(run);
    cells.get(run).focus();
  }
  function cell(column, row) {
    const run = columns[column].runs[row];
    if (!run) return undefined;
    const move = (across, down) => () => choose(columns[column + across]?.runs[row + down]);
    const keydown = onKeys({ ArrowLeft: move(-1, 0), ArrowRight: move(1, 0), ArrowUp: move(0, -1), ArrowDown: move(0, 1) });
    const [verdict, states, isSmallest] = [run.verdict ?? "error", statesOf(run), run === runs[smallest?.run]];
    cells.set(run, html("button", { class: verdict + (isSmallest ? " smallest" : ""), "aria-pressed": "false", click: () => choose(run), keydown },
      html("span", {}, verdict), states && html("small", {}, `${states.isBound ? "≥ " : ""}${count(states.value)} states`),
      isSmallest && html("small", { class: "violated" }, "smallest failure"),
      run.as_expected === false && html("small", { class: "violated" }, "not as expected")));
    return cells.get(run);
  }

  const series = (measure) => columns.map((column) => ({ name: column.name, points: column.runs.map((run) => run && measure(run)) }));
  add(into, html("h2", {}, "Verdicts"),
    table([main, ...columns.map(({ name }) => name)], labels.map((label, row) => [label, ...columns.map((_, column) => cell(column, row))]), { class: "grid" }),
    html("div", { class: "plots" }, growth(`States by ${main}`, labels, series(statesOf)), growth(`Milliseconds by ${main}`, labels, series(millisecondsOf))),
    detail);
  const first = runs[address.number("run")] ?? runs[smallest?.run];
  return first && open(first);
}
