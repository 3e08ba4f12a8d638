#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "trawl/successors.hpp"

namespace trawl {

/// A line of the user's text. Lines and columns count from 1; 0 means unknown.
struct Place {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

/// A variable, or a channel's contents, by the name that a person would use.
struct Variable {
  std::string name;
  std::string text;            ///< the value as it is shown
  bool numeric = false;        ///< `text` is a decimal integer
  std::uint32_t messages = 0;  ///< for a channel, how many it holds

  friend bool operator==(const Variable&, const Variable&) = default;
};

/// A statement that an actor executes, or waits at.
struct Statement {
  std::string process;
  std::uint32_t pid = 0;
  Place place;
  std::string text;
  std::string label = {};  ///< the name that its author gave it, if any
};

/// A message that is sent or received.
struct Message {
  std::uint32_t pid = 0;
  bool sent = false;
  std::string channel;
  std::vector<std::string> fields;
};

/// What one edge does.
struct StepStory {
  std::vector<Statement> parts;  ///< in the order of execution
  std::string output;            ///< the text that it prints
  std::vector<Message> messages;
  /// For an edge with a flag of failure, what went wrong: "assert(x == 1) fails at lock.pml:14".
  std::string assertion;
  std::string error;
  std::string violation;
  /// Further entries of Model::statements() that it executes, and that are not worth showing.
  std::vector<Statement> implied;

  [[nodiscard]] std::vector<Statement> executed() const {
    std::vector<Statement> all = parts;
    all.insert(all.end(), implied.begin(), implied.end());
    return all;
  }
};

/// Where an actor stands in a state.
struct Position {
  Statement next;
  bool may_stop = false;  ///< it has finished, or stopping here is proper
};

/// A model in people's terms. Nothing here needs to be fast.
class Describer {
 public:
  virtual ~Describer() = default;
  /// The edge that Stepper::expand() writes as number `choice`, counting from 0.
  virtual StepStory step(StateView source, std::uint32_t choice) = 0;
  /// The edge that Stepper::initial_states() writes as number `initial`. It matters if that edge fails.
  virtual StepStory start(std::uint32_t /*initial*/) { return {}; }
  virtual std::vector<Variable> variables(StateView state) = 0;
  virtual std::vector<Position> positions(StateView /*state*/) { return {}; }
  /// True if the states differ only in values that neither a later step nor an atom depends on. A cycle
  /// that a reduced search finds closes in this sense.
  virtual bool equivalent(StateView a, StateView b) { return std::ranges::equal(a, b); }
};

}  // namespace trawl
