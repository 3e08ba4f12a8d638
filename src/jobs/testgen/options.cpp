#include <fmt/core.h>

#include "jobs/testgen/testgen.hpp"

namespace trawl::testgen {

void settle(Options& options) {
  if (!options.criterion)
    options.criterion = options.purposes.empty() ? Criterion::transitions : Criterion::purpose;
  const auto is = [&](auto... criteria) { return ((options.criterion == criteria) || ...); };
  const bool covers = is(Criterion::statements, Criterion::states, Criterion::transitions);
  const bool lists = lists_traces(options);
  if (!options.minimize) options.minimize = covers ? Minimize::prefix : Minimize::none;
  if (is(Criterion::ioco) && !options.relation) options.relation = iolts::Relation::ioco;
  options.observe.tolerate_errors = options.errors != Errors::refuse;
  options.observe.drops_unread_resources = options.relation == iolts::Relation::ioco;
  options.observe.strict = options.relation.has_value();

  const auto require = [](bool given, bool applies, const char* option, const char* where) {
    if (given && !applies) throw InputError(fmt::format("{} {}", option, where));
  };
  constexpr const char* for_listing = "goes with --criterion traces or ioco, or with --all";
  const Purposes& purposes = options.purposes;
  require(!purposes.empty(), is(Criterion::purpose), "a goal", "goes with --criterion purpose");
  require(is(Criterion::purpose), !purposes.empty() || options.errors == Errors::goal, "--criterion purpose",
          "needs --goal, --witness, --trap, --property, --claim, --purpose or --errors goal");
  require(options.all, is(Criterion::purpose), "--all", "goes with --criterion purpose");
  require(options.errors == Errors::goal, is(Criterion::ends, Criterion::purpose), "--errors goal",
          "goes with --criterion ends or purpose");
  require(options.depth.has_value(), lists, "--depth", for_listing);
  require(options.sample.has_value(), lists, "--sample", for_listing);
  require(options.shortest.has_value(), lists && !options.sample, "--shortest",
          "goes with --criterion traces or with --all, and without --sample");
  require(is(Criterion::ioco), options.depth.has_value(), "--criterion ioco", "needs --depth");
  require(options.offers != 0, is(Criterion::ioco), "--offers", "goes with --criterion ioco");
  require(options.complete, !is(Criterion::traces, Criterion::ioco), "--complete",
          "does not go with --criterion traces or ioco");
  require(options.max_length.has_value(), is(Criterion::transitions, Criterion::states), "--max-length",
          "goes with --criterion transitions or states");
  require(options.per_process, !covers && !options.relation, "--distinct per-process",
          "goes with --criterion traces, ends or purpose");
  require(options.minimize == Minimize::optimal, is(Criterion::transitions) && !options.max_length,
          "--minimize optimal", "goes with --criterion transitions, and without --max-length");
  require(options.minimize == Minimize::greedy, !is(Criterion::traces, Criterion::ioco), "--minimize greedy",
          "needs goals, which --criterion traces and ioco do not have");
  require(options.merge, options.layout == Layout::jsonl, "--merge", "goes with --format jsonl");
  require(!options.observe.check_on.empty(), !options.observe.check.empty(), "--check-on", "needs --check");
  require(options.compare != iolts::Compare::any, options.relation.has_value(), "--compare",
          "needs --relation");
  require(options.checkpoint_every.has_value(), !options.checkpoint.empty(), "--checkpoint-every",
          "needs --checkpoint DIR");
  require(options.folder.empty(), options.count, "the suite", "needs a folder: give -o DIR, or --count");

  Purposes on_states = purposes;
  on_states.automaton_files.clear();
  const bool on_sets = options.relation.has_value();
  require(on_sets, options.layout == Layout::jsonl && options.observe.check.empty(), "an ioco suite",
          "has neither --format nor --check");
  require(
      on_sets,
      !is(Criterion::statements, Criterion::ends) && !options.all && !options.complete && on_states.empty(),
      "--relation", "goes with --criterion ioco, states, transitions or traces, or with --purpose");
}

Json recorded(const Options& options) {
  Json::Object members;
  const auto name = [&](const char* key, const auto& names, auto value) {
    members.emplace_back(key, names[static_cast<std::size_t>(value)]);
  };
  const auto list = [&](const char* key, const std::vector<std::string>& values) {
    if (!values.empty()) members.emplace_back(key, values);
  };
  const auto flag = [&](const char* key, bool value) {
    if (value) members.emplace_back(key, true);
  };
  const auto number = [&](const char* key, std::optional<std::uint64_t> value) {
    if (value)
      members.emplace_back(key,
                           *value > std::uint64_t{1} << 53 ? Json(std::to_string(*value)) : Json(*value));
  };
  name("criterion", criterion_names, *options.criterion);
  name("minimize", minimize_names, *options.minimize);
  name("errors", errors_names, options.errors);
  list("defines", options.model.read.defines);
  list("observe", options.observe.observe);
  list("hide", options.observe.hide);
  list("input", options.observe.input);
  list("output", options.observe.output);
  list("check", options.observe.check);
  list("check_on", options.observe.check_on);
  list("goal", options.purposes.conditions);
  list("witness", options.purposes.witnesses);
  list("trap", options.purposes.traps);
  list("property", options.purposes.properties);
  list("claim", options.purposes.claim_files);
  list("purpose", options.purposes.automaton_files);
  flag("allow_vacuous", options.purposes.allow_vacuous);
  flag("all", options.all);
  flag("complete", options.complete);
  flag("per_process", options.per_process);
  flag("no_alt", options.no_alt);
  number("depth", options.depth);
  number("max_length", options.max_length);
  number("offers", options.criterion == Criterion::ioco ? std::optional(options.offers) : std::nullopt);
  number("sample", options.sample);
  number("shortest", options.shortest);
  number("seed", options.sample ? std::optional(options.seed) : std::nullopt);
  return members;
}

}  // namespace trawl::testgen
