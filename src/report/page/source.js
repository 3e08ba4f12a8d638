// The model's text, with the lines that never ran and those that the preprocessor left out.

const sources = new Map(data.sources);
const neverExecuted = (result) => (result.unreached ?? []).filter((one) => one.kind === "statement");

function leftOut(result) {
  const readings = moreData("left_out");
  const own = JSON.stringify(definesOf(result));
  return readings.filter(({ defines }) => !data.result.runs || JSON.stringify(defines) === own).flatMap(({ ranges }) => ranges);
}

function sourcePane(file, result) {
  const lines = sources.get(file).replace(/\n$/, "").split("\n").map((line, index) => html("div", { "data-line": index + 1 }, line));
  const mark = (line, kind, title) => lines[line - 1] && fill(lines[line - 1], { class: kind, title }, []);
  for (const one of neverExecuted(result)) if (one.file === file) mark(one.line, "unreached", "never executed");
  for (const range of leftOut(result).filter((one) => one.file === file))
    for (let line = range.first; line <= range.last; ++line) mark(line, "left-out", "left out by the preprocessor");
  return { lines, node: html("div", { class: "pane source", tabindex: 0, "aria-label": file }, html("div", { class: "file" }, file), lines) };
}

function showSource(result, into) {
  if (sources.size === 0 || result.runs || result.error) return;
  const never = neverExecuted(result);
  const coverage = never.length === 0 ? "Every statement was executed."
    : `Lines in red have a statement that was never executed: ${count(never.length)} in all.`;
  add(into, html("h2", {}, "Source"), html("p", { class: "faint" }, result.unreached && coverage,
    leftOut(result).length > 0 && " Dimmed lines were left out by the preprocessor."));
  for (const file of sources.keys()) {
    const { node } = sourcePane(file, result);
    add(into, html("div", { class: "listing" }, node));
    reveal(node, node.querySelector(".unreached"));
  }
}
