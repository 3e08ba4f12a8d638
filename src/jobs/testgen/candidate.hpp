#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jobs/suite/manifest.hpp"
#include "jobs/suite/steps.hpp"
#include "jobs/testgen/alphabet.hpp"
#include "jobs/testgen/job.hpp"
#include "trawl/model.hpp"

namespace trawl::testgen {

using Goal = std::uint64_t;

/// A test on its way to the suite.
struct Candidate {
  std::string trace;
  std::vector<Goal> goals;
  std::optional<std::uint32_t> loop;
  /// The run behind it, where that is needed and known: the initial edge, then the choices.
  std::vector<std::uint32_t> run;
  /// While it is set, tests are ordered and told apart by it.
  std::string key;

  void pack(engine::Packer out) const;
  void unpack(engine::Unpacker& in);
  [[nodiscard]] suite::TestId id(const Alphabet& alphabet) const;
};

/// This rank's share of the tests.
using Candidates = std::vector<Candidate>;

/// What the tests were made for.
struct Goals {
  std::uint64_t count = 0;
  std::function<std::string(Goal)> name;
  /// They are numbered from 0, and some may be out of reach.
  bool listed = false;
};

/// Sorts this rank's tests, and makes one of those that are equal: the least, with the goals of all.
void merge_own(Candidates& tests);
/// Collective. Likewise over all ranks, which then hold ranges of the order.
void merge_all(Job& job, Candidates& tests);

/// Collective. Keeps the least of the tests in which each process has the same events, and forgets who they
/// are.
void merge_by_process(Job& job, Candidates& tests, const Alphabet& alphabet);
/// Collective. Orders the tests by length, then by label, and keeps the first `most`.
void keep_shortest(Job& job, Candidates& tests, std::uint64_t most);
/// Collective, after merge_all(). A test that starts another gives its goals to the least that is left.
void drop_prefixes(Job& job, Candidates& tests);
/// Collective. Keeps choosing the test with the most new goals, and then drops those that others made
/// redundant.
void choose_greedily(Job& job, Candidates& tests, const Alphabet& alphabet);

/// Collective. `silent` are the goals of runs without events.
[[nodiscard]] suite::Coverage measure_coverage(Job& job, const Goals& goals, std::vector<Goal> covered,
                                               const std::vector<Goal>& silent);

}  // namespace trawl::testgen
