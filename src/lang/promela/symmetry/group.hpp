#pragma once

#include <memory>
#include <string>

#include "lang/promela/symmetry/action.hpp"
#include "lang/promela/symmetry/roster.hpp"
#include "model/quotient.hpp"

namespace trawl::promela::symmetry {

/// Permutations of processes that are proved to map a system's settled steps to steps, and to keep its atoms.
struct Group {
  Action action;
  std::vector<Roster::Process> processes;
  /// By code: the proctype, if the point is settled.
  std::vector<Id> settled_codes;
  Scalar code;
  /// Has each process that can finish at its end. It makes up for those that have been removed.
  State finished;
  std::uint32_t fewest_processes = 0;
  /// A representative drops finished processes until so many are left.
  std::uint32_t kept_processes = 0;
  /// No process starts or is removed, so every state is settled and whole.
  bool has_fixed_processes = false;
  std::string order;
  /// Some loop takes the members in turn.
  bool reorders_turns = false;
};

struct Inference {
  std::shared_ptr<const Group> group;  ///< null if there is none
  std::vector<std::string> notes;
};

[[nodiscard]] Inference infer(const System& system);

/// It must not outlive the group.
[[nodiscard]] std::unique_ptr<Canonicaliser> canonicaliser(const Group& group);

}  // namespace trawl::promela::symmetry
