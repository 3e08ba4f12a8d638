#pragma once

#include <string>

#include "engine/net/routing.hpp"
#include "engine/passes/workspace.hpp"
#include "jobs/common/session.hpp"

namespace trawl::testgen {

class SavedGeneration;

/// A search has ended early, and can say more than why. All ranks throw it alike.
struct SearchGaveUp : engine::CutShort {
  std::string reason;
};

/// The model has a failing assertion or a run-time error. All ranks throw it alike.
struct ModelFails {
  std::string message;  ///< if it is known
};

/// What all parts of one generation work with.
struct Context {
  Session& session;
  engine::Workspace& work;
  SavedGeneration& saved;
  engine::Exchange& exchange = work.exchange;
  /// For the tests that this rank holds.
  engine::HeapCharge tests_charge{work.budget()};

  void progress(const std::string& line) const { session.console().progress(line); }
  [[nodiscard]] std::uint64_t sum(std::uint64_t mine) const { return engine::sum(exchange, mine); }
};

}  // namespace trawl::testgen
