#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jobs/common/session.hpp"
#include "model/lts/system.hpp"
#include "model/specification.hpp"
#include "report/json.hpp"

namespace trawl::suite {

/// What a tester sees of a model, and what it can do to it.
struct ObserveOptions {
  std::vector<std::string>
      observe;  ///< `print`, `print=REGEX`, `chan=GLOB`, `change=VAR`; none means `print`
  std::vector<std::string> hide;
  std::vector<std::string> input;
  std::vector<std::string> output;
  std::vector<std::string> check;     ///< variables whose values go with a transition's last event
  std::vector<std::string> check_on;  ///< only with these events
  /// Events of different processes differ, even if their labels are equal.
  bool by_process = false;
  /// For the ioco relations, where a guess would change the verdict: an `.aut` file's label must be marked or
  /// classified, and no name is both an input and an output.
  bool strict = false;
  /// For plain ioco, which compares no values. The Request must ask for no atoms and no coverage.
  bool drops_unread_resources = false;
  bool tolerate_errors = false;
  std::uint64_t max_closure = iolts::System{}.max_closure;
};

/// Collective. The model with a Symbol for each event that is left. Its edges and states are those of the
/// model that `request` gives. With `trading_like`, it has that system's resources and exchanges. Throws
/// InputError.
[[nodiscard]] iolts::System observe(Session& session, const Specification& specification,
                                    const std::string& file, const ObserveOptions& options,
                                    Request request = {}, const iolts::System* trading_like = nullptr);

/// A label as a Symbol has it. JSON carries only UTF-8, and escapes keep other labels apart, which a
/// replacement character would not.
[[nodiscard]] std::string as_utf8(std::string_view label);

/// The checked variables at the start; null if none are checked, or if the initial states disagree.
[[nodiscard]] Json initial_snapshot(const Model& model, const std::vector<std::string>& check);

/// For the search of an iolts::SetModel: takes what its Steppers remember out of the memory that the user
/// gave.
void leave_memory_for_sets(engine::SearchOptions& options);

/// For a ModelFailure or an ArithmeticError.
[[nodiscard]] InputError model_error(const iolts::System& system, const std::string& message);

/// Throws InputError if no run of a specification has an event, as any silent program would conform to it.
/// An automaton may mean just that.
void require_events(const iolts::System& system);

/// Throws InputError if a name is an input of one system and an output of the other.
void require_same_directions(const iolts::System& a, const iolts::System& b);

}  // namespace trawl::suite
