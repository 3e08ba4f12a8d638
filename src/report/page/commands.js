// The command that made the report, and those that repeat one of its results.

const [invocation] = moreData("command");
const given = (name) => (invocation?.options ?? []).filter((option) => option.name === name).map((option) => option.value);
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const commandLine = (words) => [invocation.program, ...words].map(quoted).join(" ");
const commandText = (text) => html("code", { class: "command" }, text);

function optionWords({ name, value }) {
  if (!name.startsWith("-")) return [value];
  if (value === null) return [name];
  return name === "-D" ? [name + value] : value.startsWith("-") && name.startsWith("--") ? [`${name}=${value}`] : [name, value];
}

/** The `-D` options of a result, which for a run of a sweep are its own. */
function definesOf(result) {
  if (result.input) return result.input.defines;
  if (!result.defines) return given("-D");
  const fixed = given("-D").filter((define) => !Object.hasOwn(result.defines, define.split("=")[0]));
  return [...fixed, ...Object.entries(result.defines).map(([name, value]) => `${name}=${value}`)];
}

const selections = ["--safety", "--property", "--ltl", "--invariant", "--reach", "--claim", "--acceptance", "--non-progress"];

/** The options that select this property, or undefined if only the whole selection gives it. */
function selectionOf(result, property) {
  if (result.input?.language !== "promela" || given("--assert").length > 0) return undefined;
  const outside = result.input.outside.find((text) => text.name === property.name);
  if (outside) {
    const option = invocation.options.find(({ name, value }) => selections.includes(name) && value !== null &&
      (value === outside.origin || (outside.origin === `<${name}>` && value.trim().endsWith(outside.text.trim()))));
    // Alone, a property that is named by its position would get another name.
    const isAlone = given(option?.name).length === 1 || option?.value.trim().startsWith(property.name);
    return option && isAlone ? [option] : undefined;
  }
  if (property.search === "safety") return [{ name: "--safety", value: null }];
  if (property.kind === "claim") return [{ name: "--property", value: property.name }];
  return ["acceptance", "non-progress"].includes(property.kind) ? [{ name: `--${property.kind}`, value: null }] : undefined;
}

/** The `check` that gives a result again, or just one of its properties, and writes no file. */
function repeatCommand(result, property) {
  if (!invocation || !["check", "sweep"].includes(invocation.words[0])) return undefined;
  const selection = property && selectionOf(result, property);
  const dropped = ["-D", "--toggle", "--checkpoint-every", "--quiet", ...(property ? ["--expect"] : []), ...(selection ? selections : [])];
  const kept = invocation.options.filter((option) => !option.is_output && !dropped.includes(option.name));
  const defines = definesOf(result).map((value) => ({ name: "-D", value }));
  return commandLine(["check", ...[...kept, ...defines, ...(selection ?? [])].flatMap(optionWords)]);
}

function expectation(result) {
  const expected = given("--expect");
  if (expected.length === 0 || result.error) return undefined;
  const misses = (result.runs ?? [result]).filter((run) => run.as_expected !== true).length;
  const outcome = misses === 0 ? "as expected" : result.runs ? `not as expected in ${count(misses)} of ${count(result.runs.length)} runs` : "not as expected";
  return [expected.map((text) => [commandText(`--expect ${text}`), " "]), html("span", { class: misses === 0 ? "holds" : "violated" }, outcome)];
}

/** How a result came about. */
function facts(result) {
  const isWhole = result === data.result;
  const command = isWhole ? invocation && commandLine(invocation.words) : repeatCommand(result);
  const defines = result.runs ? [] : definesOf(result);
  const rows = [
    ["Command", command && commandText(command)],
    ["Macros", defines.length > 0 && defines.map((define) => [commandText(`-D${define}`), " "])],
    ["Expected", expectation(result)],
    ["Ran on", isWhole && `${count(result.ranks)} rank${result.ranks > 1 ? "s" : ""} with ${count(result.threads)} thread${result.threads > 1 ? "s" : ""}`],
  ];
  return html("dl", { class: "facts" }, rows.filter(([, text]) => text).map(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]));
}
