#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trawl/description.hpp"

namespace trawl::tropos {

/// A sequential process as a control automaton, which is all that binding it to a task needs to know. Names
/// are local ones, without a prefix, and are checked when the process is bound.
struct Process {
  struct Variable {
    std::string name;
    std::string type;  ///< of `messageType`, `type` or `element`; may be empty
    Place place;
  };

  struct Expression {
    enum class Op : std::uint8_t {
      variable,  ///< `text`, or its `part`
      literal,   ///< `text`: "true", "false", a number or a string, without quotes
      opaque,    ///< any value
      negation,
      conjunction,
      disjunction,
      equal,
      unequal,
      less,
      at_most,
      greater,
      at_least,
      sum,
      difference,
    };
    Op op = Op::literal;
    std::string text = "true";
    std::string part;
    std::vector<Expression> operands;
  };

  struct Copy {
    Expression from;
    std::string variable;
    std::string part;  ///< empty for the whole variable
  };

  /// One step: a basic activity, one outcome of a condition, or one branch of a `pick`.
  struct Move {
    enum class Action : std::uint8_t { none, send, receive };
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::string text;  ///< for traces, such as "invoke SendRequest" or "while Cycle: true"
    Place place;
    Expression guard;
    Action action = Action::none;
    std::string operation;
    std::string variable;      ///< that holds the message; may be empty
    std::vector<Copy> copies;  ///< in order, after a receive and before a send
    /// The attributes of these names, as written. Empty if there are none.
    std::string event;
    std::string constraint;
  };

  /// A place where the process can stand.
  struct Point {
    std::string activity;  ///< the name of the one that runs next, or else its kind
    Place place;
  };

  std::string name;
  std::string task;  ///< empty if the process does not name one
  Place place;
  std::vector<Variable> variables;
  /// It starts at the first, and has completed at `end`, which no move leaves.
  std::vector<Point> points;
  std::uint32_t end = 0;
  std::vector<Move> moves;
};

}  // namespace trawl::tropos
