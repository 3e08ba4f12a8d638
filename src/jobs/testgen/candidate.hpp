#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jobs/suite/steps.hpp"
#include "jobs/testgen/alphabet.hpp"
#include "jobs/testgen/context.hpp"
#include "jobs/testgen/goals.hpp"
#include "trawl/model.hpp"

namespace trawl::testgen {

/// A test on its way to the suite.
struct Candidate {
  std::string trace;
  std::vector<Goal> goals;
  std::optional<std::uint32_t> loop;
  /// The run behind it, where that is needed and known: the initial edge, then the choices.
  std::vector<std::uint32_t> run;
  /// While it is set, tests are ordered and told apart by it.
  std::string key;
  /// Its place in Draft::closings, if there are any.
  std::uint32_t closing = 0;
  /// Its place in the suite, once that is settled.
  std::uint64_t number = 0;

  static auto fields(auto& self) {
    return std::tie(self.trace, self.goals, self.loop, self.run, self.key, self.closing, self.number);
  }
  /// About what it occupies, with its place in a list that grows and is sorted.
  [[nodiscard]] std::size_t bytes() const noexcept {
    return 2 * sizeof(Candidate) + trace.capacity() + goals.capacity() * sizeof(Goal) +
           run.capacity() * sizeof(std::uint32_t);
  }
  [[nodiscard]] suite::TestId id(const Alphabet& alphabet) const;
};

/// This rank's share of the tests.
using Candidates = std::vector<Candidate>;

/// Sorts this rank's tests, and makes one of those that are equal: the least, with the goals of all,
/// which are not tidy.
void merge_own(Candidates& tests);
/// Collective. Likewise over all ranks, which then hold ranges of the order. The goals are tidy.
void merge_all(Context& context, Candidates& tests);

/// Collective. Keeps the least of the tests in which each process has the same events, and forgets who they
/// are.
void merge_by_process(Context& context, Candidates& tests, const Alphabet& alphabet);
/// Collective. Orders the tests by length, then by label, and keeps the first `most`.
void keep_shortest(Context& context, Candidates& tests, std::uint64_t most);
/// Collective, after merge_all(). A test that starts another gives its goals to the least that is left.
void drop_prefixes(Context& context, Candidates& tests);
/// Collective. Keeps choosing the test with the most new goals, and then drops those that others made
/// redundant.
void choose_greedily(Context& context, Candidates& tests, const Alphabet& alphabet);

/// Collective. Gives the tests their numbers, in their present order or in that of their ids.
void number_tests(Context& context, Candidates& tests, const Alphabet& alphabet, bool by_id);

}  // namespace trawl::testgen
