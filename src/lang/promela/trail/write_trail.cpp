#include "lang/promela/run/describer.hpp"
#include "lang/promela/trail/spin_cursor.hpp"
#include "lang/promela/trail/translate.hpp"
#include "model/replay.hpp"

namespace trawl::promela {

SpinTrail write_trail(const System& system, const Path& path, const std::string& property,
                      const Sources& sources) {
  const SpinTable table(sources, SpinTable::Merging::off);
  SpinTrail trail;
  // A claim counts in _nr_pr, so SPIN must start it if we did, and not otherwise.
  for (const auto& [number, automaton] : table.automata())
    if (system.request.temporal && automaton.name == property) trail.claim = number;

  SystemDescriber describer(system, nullptr);
  SpinCursor cursor(system.program, table);
  State state = describer.initial_account().target;
  for (std::size_t i = 0; i <= path.choices.size(); ++i) {
    if (path.loop == i) trail.loop = trail.entries.size();
    if (i == path.choices.size()) break;
    std::vector<Account> edges = describer.whole_edges(state, path.choices[i]);
    if (edges.empty()) throw TraceMismatch("it is no run of the model");
    std::vector<Happening>& happenings = edges.front().happenings;
    // A claim from a file is unknown to SPIN.
    if (!trail.claim) std::erase_if(happenings, [](const Happening& one) { return one.pid == claim_pid; });
    std::vector<SpinStep> steps;
    cursor.follow(happenings, steps);
    for (const SpinStep& step : steps)
      trail.entries.push_back(
          {step.pid == claim_pid ? 0 : step.pid + (trail.claim ? 1 : 0), step.transition});
    state = std::move(edges.front().target);
  }
  return trail;
}

}  // namespace trawl::promela
