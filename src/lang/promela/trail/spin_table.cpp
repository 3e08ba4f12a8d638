#include "lang/promela/trail/spin_table.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/process.hpp"
#include "lang/promela/text/preprocess.hpp"

namespace trawl::promela {
namespace {

/// SPIN translates the model's formulas each time, which can take minutes.
constexpr auto spin_time_limit = std::chrono::minutes(10);
constexpr std::size_t largest_spin_output = std::size_t{1} << 30;

/// The preprocessed model, without the properties of the command line.
std::string text_for_spin(const Sources& sources) {
  return sources.prepared.substr(0, sources.prepared.find(fmt::format("\n{} ", outside_keyword))) + '\n';
}

void run_spin(const Sources& sources, SpinTable::Merging merging, const std::string& folder) {
  write_file(folder + "/model.pml", text_for_spin(sources), FileWriter::Sync::no);
  Command command{.arguments = {"spin", "-a", "model.pml"}, .folder = folder, .time_limit = spin_time_limit};
  if (merging == SpinTable::Merging::off) command.arguments.insert(command.arguments.begin() + 1, "-o3");
  const CommandResult result = run_command(command);
  if (result.succeeded()) return;
  if (result.end != CommandResult::End::exited)
    throw std::runtime_error("only SPIN knows how a trail numbers the statements, and " +
                             describe_failure(command, result));
  std::string complaint;
  RE2::PartialMatch(result.output + result.errors, "(?m)^(spin: .*|.*[Ee]rror.*)$", &complaint);
  throw InputError(Diagnostic{.place = {sources.options.paths.front()},
                              .message = "SPIN does not accept this model, so it has no trails",
                              .hint = complaint});
}

}  // namespace

SpinTable::SpinTable(const Sources& sources, Merging merging) {
  const TemporaryFolder folder;
  run_spin(sources, merging, folder.path());
  read_transitions(read_file(folder.path() + "/pan.t", largest_spin_output));
  read_starts(read_file(folder.path() + "/pan.h", largest_spin_output));
  if (automata_.empty())
    throw std::runtime_error("this SPIN lists its transitions in a form that trawl cannot read");
}

void SpinTable::read_transitions(std::string_view text) {
  const RE2 heading(R"(^\s*/\* proctype (\d+): (\S+) \*/)", RE2::Latin1);
  // A line without a state adds to the state before. The arguments are the number, the atomicity, the target,
  // the numbers of the code that does and undoes it, and the text.
  const RE2 transition(
      R"re(^[^"]*?(?:trans\[ *\d+\]\[ *(\d+)\]|nxt)\s*= settr\((\d+),\d+,(\d+),(\d+),\d+,"(.*)",)re",
      RE2::Latin1);
  const RE2 escape(R"(^\s*trans\[ *\d+\]\[ *(\d+)\]->escp\[\d+\] = (\d+);)", RE2::Latin1);
  Automaton* automaton = nullptr;
  State* state = nullptr;
  while (!text.empty()) {
    const std::string line(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.find("/* np_ demon") != std::string::npos) return;
    std::uint32_t number = 0;
    std::uint32_t code = 0;
    std::string word;
    std::string statement;
    Transition made;
    if (RE2::PartialMatch(line, heading, &number, &word)) {
      automaton = &automata_[number];
      automaton->name = word == ":init:" ? "init" : word;
    } else if (automaton == nullptr) {
      continue;
    } else if (RE2::PartialMatch(line, transition, &word, &made.id, &made.target, &code, &statement)) {
      if (!word.empty()) state = &automaton->states[static_cast<std::uint32_t>(std::stoul(word))];
      made.is_opening = code == 0;
      made.is_idle = statement == "(1)" || statement == ".(goto)" || statement == "break" ||
                     statement.starts_with("goto ");
      if (state != nullptr) state->transitions.push_back(made);
    } else if (RE2::PartialMatch(line, escape, &number, &made.target)) {
      automaton->states[number].escapes.push_back(made.target);
    }
  }
}

void SpinTable::read_starts(std::string_view text) {
  const RE2 start(R"(#define _start(\d+)\s+(\d+))", RE2::Latin1);
  re2::StringPiece rest(text.data(), text.size());
  for (std::uint32_t number = 0, state = 0; RE2::FindAndConsume(&rest, start, &number, &state);)
    if (const auto found = automata_.find(number); found != automata_.end()) found->second.start = state;
}

SpinTable::Offers SpinTable::Automaton::offers(std::uint32_t state) const {
  Offers found;
  std::set<std::uint32_t> seen;
  std::vector<std::uint32_t> pending{state};
  std::vector<std::uint32_t> escapes;
  for (std::vector<Transition>* const list : {&found.own, &found.escapes}) {
    std::vector<std::uint32_t>& escapes_to = list == &found.own ? escapes : pending;
    while (!pending.empty()) {
      const auto at = states.find(pending.back());
      pending.pop_back();
      if (at == states.end() || !seen.insert(at->first).second) continue;
      escapes_to.insert(escapes_to.end(), at->second.escapes.begin(), at->second.escapes.end());
      for (const Transition& transition : at->second.transitions)
        transition.is_opening ? pending.push_back(transition.target) : list->push_back(transition);
    }
    std::ranges::sort(*list, {}, &Transition::id);
    pending = escapes;
  }
  return found;
}

}  // namespace trawl::promela
