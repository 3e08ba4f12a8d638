// The page: what `--json` holds, for people.

const data = JSON.parse(document.getElementById("data").textContent);
const sources = new Map(data.sources);
const placed = (one) => (one.file ? `${one.file}${one.line ? ":" + one.line : ""}: ` : "") + one.message;
const total = (result, member) => result.searches.reduce((sum, search) => sum + search[member], 0);

function showVerdicts(result, into) {
  if (result.error) into.append(html("p", { class: "error" }, placed(result.error)));
  if (result.properties.length === 0) return;
  const stage = html("div");
  const open = (property) => {
    const view = traceView(property, sources, result.unreached ?? []);
    stage.replaceChildren(view.node);
    view.begin();
  };
  const traced = result.properties.filter((property) => property.trace);
  into.append(html("h2", {}, "Verdicts"), table(["verdict", "property", ""], result.properties.map((property) => [
    badge(property.verdict), property.name,
    [property.message ?? property.reason ?? property.formula, " ",
      property.trace && traced.length > 1 && html("button", { click: () => open(property) }, "Show the run")],
  ]), { class: "verdicts" }), stage);
  if (traced.length > 0) open(traced.find((property) => property.verdict === "violated") ?? traced[0]);
  for (const { witness } of result.properties)
    if (witness) into.append(html("h2", {}, "Witness"), html("ol", { class: "witness" }, witness.map((label) => html("li", {}, label))));
}

function showSearches(result, into) {
  if (result.searches.length === 0) return;
  into.append(html("h2", {}, "Searches"), table(["search", "states", "transitions", "depth", "seconds", "store", "end", ""],
    result.searches.map((search) => [search.name, count(search.states), count(search.transitions), count(search.depth),
      search.seconds.toFixed(2), `${(search.store_bytes / 2 ** 20).toFixed(1)} MiB`, search.stop.replace("_", " "),
      search.notes.join("; ")])));
  const plots = into.appendChild(html("div", { class: "plots" }));
  for (const { name, level_sums: sums = [], levels_per_sum: levels = 1, per_rank: ranks } of result.searches) {
    if (sums.length > 1) {
      plots.append(plot(`${name}: states per ${levels > 1 ? count(levels) + " levels" : "level"}`,
        sums.map((_, index) => index * levels), [{ values: sums }]));
    }
    if (ranks.length < 2) continue;
    const numbers = ranks.map((_, index) => index);
    plots.append(plot(`${name}: states per rank`, numbers, [{ values: ranks.map((rank) => rank.states) }]),
      plot(`${name}: seconds per rank`, numbers, ["working", "waiting", "communicating"].map((kind) =>
        ({ name: kind, values: ranks.map((rank) => rank[kind + "_seconds"]) }))));
  }
}

function showSweep(runs, into) {
  const valueIn = (run, name) => run.defines[name] ?? "undefined";
  const valuesOf = (name) => [...new Set(runs.map((run) => valueIn(run, name)))];
  // The macro with the most values runs down the grid, and along the plots.
  const [main, ...others] = [...new Set(runs.flatMap((run) => Object.keys(run.defines)))]
    .sort((a, b) => valuesOf(b).length - valuesOf(a).length);
  const labels = valuesOf(main);
  const columns = new Map();
  for (const run of runs) {
    const name = others.map((other) => `${other}=${valueIn(run, other)}`).join(" ");
    columns.set(name, (columns.get(name) ?? new Map()).set(valueIn(run, main), run));
  }
  const detail = html("div");
  const open = (run) => {
    detail.replaceChildren(html("h2", {}, "The run with " + [main, ...others].map((name) => `${name}=${valueIn(run, name)}`).join(" ")));
    showResult(run, detail);
  };
  const cell = (run) => html("button", { class: run.verdict ?? "error", click: () => open(run) }, run.verdict ?? "error");
  const series = (measure) => [...columns].map(([name, column]) =>
    ({ name, values: labels.map((label) => (column.get(label).error ? undefined : measure(column.get(label)))) }));
  into.append(html("h2", {}, "Verdicts"),
    table([main, ...columns.keys()], labels.map((label) => [label, ...[...columns.values()].map((column) => cell(column.get(label)))]), { class: "grid" }),
    html("div", { class: "plots" }, plot(`States by ${main}`, labels, series((run) => total(run, "states")), true),
      plot(`Milliseconds by ${main}`, labels, series((run) => Math.round(1000 * total(run, "seconds"))), true)), detail);
  const failing = data.result.smallest_failure;
  if (failing) open(runs[failing.run]);
}

/** What only some commands have: counts, and lists of records such as the tests that did not pass. */
function showRecords(result, into) {
  const text = (value) => (typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? ""));
  for (const [title, records] of [["Summary", result.summary && [result.summary]], ["Not passed", result.not_passed], ["Mutants", result.mutants]]) {
    if (!records?.length) continue;
    const names = [...new Set(records.flatMap(Object.keys))];
    into.append(html("h2", {}, title), table(names, records.map((record) => names.map((name) => text(record[name])))));
  }
}

function showResult(result, into) {
  if (result.runs) showSweep(result.runs, into);
  else showVerdicts(result, into);
  if (!result.runs) showRecords(result, into);
  if (result.warnings.length > 0) fill(into, {}, [html("h2", {}, "Warnings"), result.warnings.map((one) => html("p", {}, placed(one)))]);
  showSearches(result, into);
  if (!result.unreached) return;
  const never = result.unreached.filter((one) => one.kind === "statement");
  into.append(html("h2", {}, "Source"), html("p", { class: "faint" }, never.length === 0
    ? "Every statement was executed." : `Lines in red have a statement that was never executed: ${count(never.length)} in all.`));
  for (const [file, text] of sources) {
    const { node } = sourcePane(file, text, never);
    into.append(html("p", {}, node));
    node.scrollTop = (node.querySelector(".unreached")?.offsetTop ?? 0) - 100;
  }
}

document.title = `${data.result.model} – trawl ${data.result.command}`;
document.body.append(html("h1", {}, data.result.model, " ", badge(data.result.verdict ?? (data.result.error ? "error" : "unknown"))),
  html("p", { class: "faint" }, `trawl ${data.result.command}; ranks: ${data.result.ranks}, threads of each: ${data.result.threads}`));
showResult(data.result, document.body);
