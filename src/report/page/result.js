// One result: what `--json` holds, for people.

function diagnosticView(one, kind) {
  const bytes = new TextEncoder().encode(one.source ?? "");
  const piece = (from, to) => new TextDecoder().decode(bytes.slice(from, to));
  const [start, end] = [Math.max(one.column, 1) - 1, Math.max(one.end_column ?? 0, one.column, 1) - 1];
  return html("div", { class: "diagnostic" }, html("p", { class: kind }, placed(one)),
    one.source && html("pre", {}, piece(0, start), html("mark", {}, piece(start, end)), piece(end)),
    one.hint && html("p", { class: "faint" }, one.hint));
}

/** Returns the view of the trace that it opens, if any. */
function showVerdicts(result, into) {
  if (result.properties.length === 0) return undefined;
  const stage = html("div");
  const traced = result.properties.filter((property) => property.trace);
  const buttons = new Map();
  const open = (property, step) => {
    const view = traceView(result, property);
    for (const [other, button] of buttons) button.setAttribute("aria-pressed", other === property);
    stage.replaceChildren(view.node);
    view.begin(step);
    return view;
  };
  if (traced.length > 1)
    for (const property of traced) buttons.set(property, html("button", { click: () => open(property).chart.focus() }, "Show the run"));

  // What the row above has said already is not said again.
  let said = [];
  const details = (property) => {
    const command = repeatCommand(result, property);
    const earlier = said;
    said = [command, ...(property.advice ?? [])];
    return [property.formula && html("p", {}, html("code", {}, property.formula)),
      html("p", {}, property.message ?? property.reason, " ", buttons.get(property)),
      (property.advice ?? []).map((sentence) => !earlier.includes(sentence) && html("p", { class: "advice" }, sentence)),
      command && (property.trace || !earlier.includes(command)) && html("p", { class: "repeat" }, "To repeat: ", commandText(command))];
  };
  add(into, html("h2", {}, "Verdicts"), table(["verdict", "property", ""],
    result.properties.map((property) => [badge(property.verdict), property.name, details(property)]), { class: "verdicts" }), stage);
  const named = traced.find((property) => property.name === address.get("property"));
  if (named) return open(named, address.number("step"));
  return traced.length > 0 ? open(traced.find((property) => property.verdict === "violated") ?? traced[0]) : undefined;
}

function showSearches(result, into) {
  if (result.searches.length === 0) return;
  add(into, html("h2", {}, "Searches"), table(["search", "states", "transitions", "depth", "seconds", "store", "end", ""],
    result.searches.map((search) => [search.name, count(search.states), count(search.transitions), count(search.depth),
      search.seconds.toFixed(2), `${(search.store_bytes / 2 ** 20).toFixed(1)}\u00a0MiB`, spaced(search.stop), search.notes.join("; ")])));
  const plots = into.appendChild(html("div", { class: "plots" }));
  for (const search of result.searches) {
    const { name, level_sums: sums = [], levels_per_sum: levels = 1, per_rank: ranks } = search;
    if (sums.length > 1) {
      add(plots, bars(`${name}: states per ${levels > 1 ? count(levels) + " levels" : "level"}`,
        sums.map((_, index) => index * levels), [{ values: sums }]));
    }
    if (ranks.length > 1) {
      const numbers = ranks.map((_, index) => index);
      add(plots, bars(`${name}: states per rank`, numbers, [{ values: ranks.map((rank) => rank.states) }]),
        bars(`${name}: seconds per rank`, numbers, ["working", "waiting", "communicating"].map((kind) =>
          ({ name: kind, values: ranks.map((rank) => rank[kind + "_seconds"]) }))));
    }
    for (const [title, records] of [["variables with the most values", search.variables], ["statements that make the most states", search.statements]])
      if (records?.length) add(plots, html("div", { class: "profile" }, html("h3", {}, `${name}: ${title}`), recordTable(records)));
  }
}

function showResult(result, into) {
  add(into, facts(result), (result.errors ?? (result.error ? [result.error] : [])).map((one) => diagnosticView(one, "error")));
  const view = result.runs ? showSweep(result, into) : showVerdicts(result, into);
  showRecords(result, into);
  if (result.warnings.length > 0) add(into, html("h2", {}, "Warnings"), result.warnings.map((one) => diagnosticView(one, "warning")));
  showSearches(result, into);
  showSource(result, into);
  return view;
}

function showPage() {
  const { result } = data;
  address.read();
  const isLink = address.get("step") !== undefined;
  document.querySelector("main")?.remove();
  const page = document.body.appendChild(html("main", {},
    html("h1", {}, result.model, " ", badge(result.verdict ?? (result.error ? "error" : "unknown")), tally(result))));
  const view = showResult(result, page);
  view?.chart.focus({ preventScroll: true });
  if (isLink) view?.node.scrollIntoView();
}

document.title = `${data.result.model} – trawl ${data.result.command}`;
addEventListener("hashchange", showPage);
showPage();
