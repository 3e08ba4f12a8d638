#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/specification.hpp"

namespace trawl::promela {

/// SPIN's automata for a model, as `spin -a` lists them in pan.t.
class SpinTable {
 public:
  struct Transition {
    std::uint32_t id = 0;  ///< what a trail calls it
    std::uint32_t target = 0;
    /// It is no statement, but leads to the first ones of an option or block.
    bool is_opening = false;
    bool is_idle = false;  ///< a jump or a skip
  };
  struct State {
    std::vector<Transition> transitions;
    std::vector<std::uint32_t> escapes;  ///< the states at which its `unless` escapes start
  };
  /// The statements that can follow in a state. Each list is in the order of the text.
  struct Offers {
    std::vector<Transition> own;
    std::vector<Transition> escapes;

    /// The state's only statement, apart from escapes, does nothing.
    [[nodiscard]] bool is_idle() const { return own.size() == 1 && own.front().is_idle; }
  };
  struct Automaton {
    std::string name;
    std::uint32_t start = 0;
    std::map<std::uint32_t, State> states;

    [[nodiscard]] Offers offers(std::uint32_t state) const;
  };

  enum class Merging : bool { off, on };
  /// Runs SPIN. Throws std::runtime_error if it cannot be started, and InputError if it refuses the model.
  SpinTable(const Sources& sources, Merging merging);

  /// By SPIN's numbers for proctypes and claims.
  [[nodiscard]] const std::map<std::uint32_t, Automaton>& automata() const noexcept { return automata_; }

 private:
  void read_transitions(std::string_view text);
  void read_starts(std::string_view text);

  std::map<std::uint32_t, Automaton> automata_;
};

}  // namespace trawl::promela
