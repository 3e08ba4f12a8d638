// What only some commands have: tests that did not pass, mutants, obligations that are still open.

const spaced = (name) => name.replaceAll("_", " ");

function readable(value) {
  if (Array.isArray(value)) return value.map(readable).join(", ");
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return Object.entries(value).map(([name, part]) => `${spaced(name)}: ${readable(part)}`).join("; ");
}

function recordTable(records) {
  const names = [...new Set(records.flatMap(Object.keys))];
  return table(names.map(spaced), records.map((record) => names.map((name) => readable(record[name]))));
}

function tally({ summary }) {
  const entries = Object.entries(summary ?? {});
  const item = ([name, value]) => (typeof value === "number" ? `${count(value)} ${spaced(name)}` : `${spaced(name)}: ${readable(value)}`);
  return entries.length > 0 && html("span", { class: "tally" }, entries.map(item).join(", "));
}

function testView(test, index) {
  const tone = { fail: "violated", error: "error" }[test.outcome] ?? "unknown";
  const again = moreData("again")[index];
  return html("details", { class: "test", open: index === 0 && "" },
    html("summary", {}, html("span", { class: tone }, test.outcome), " ", html("code", {}, test.id), " ",
      `${test.step === 0 ? "at the start" : "step " + count(test.step)}: ${test.message}`),
    html("ol", {}, test.trace.map((line, step) => html("li", { class: step + 1 === test.step && "failing" }, line))),
    test.stderr && [html("p", { class: "faint" }, "The program's standard error:"), html("pre", {}, test.stderr)],
    again && html("p", { class: "repeat" }, "To repeat: ", commandText(again)));
}

function showRecords(result, into) {
  if (result.not_passed?.length) add(into, html("h2", {}, "Tests that did not pass"), result.not_passed.map(testView));
  for (const [title, records] of [["Mutants", result.mutants], ["Pending", result.pending]])
    if (records?.length) add(into, html("h2", {}, title), recordTable(records));
  for (const { witness } of result.properties)
    if (witness) add(into, html("h2", {}, "Witness"), html("ol", { class: "witness" }, witness.map((label) => html("li", {}, label))));
}
