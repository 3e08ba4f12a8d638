#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "lang/promela/lower/context.hpp"

namespace trawl::promela {

/// The braces and `unless` that a statement stands in.
struct Surroundings {
  bool atomic = false;
  Id d_step = none;  ///< the node that opens it
  Id unless = none;  ///< the innermost, in FlowGraph::escapes
  Id scope = 0;
};

/// A statement of a body, before jumps are resolved and choices spliced.
struct FlowNode {
  enum class Kind : std::uint8_t {
    step,
    jump,    ///< a step only where it opens an option or block, or `is_step` is set
    choice,  ///< if, do, or with one option any block
    end,
  };
  Kind kind = Kind::step;
  bool is_step = false;
  bool is_skip = false;
  bool opens_d_step = false;
  bool ends_atomic = false;  ///< it is the last in the text of an outermost atomic
  std::uint8_t marks = 0;
  Id step = none;
  Id next = none;
  std::string_view label;  ///< a goto's, until `next` is known
  std::vector<Id> options;
  Surroundings around;
  Location where;
};

struct FlowGraph {
  struct Escape {
    Id first = none;  ///< node
    Id outer = none;
  };
  struct Label {
    Id node = none;
    bool nested = false;  ///< it stands in an inner scope of the one that it is filed under
  };

  Id proctype = none;
  Id start = none;
  Id end = none;
  bool is_damaged = false;  ///< a mistake has left gaps in it
  std::vector<FlowNode> nodes;
  std::vector<Escape> escapes;
  std::vector<Id> outer_scopes{none};
  /// Braces may reuse a label, so that each expansion of an inline or macro has its own.
  std::map<std::pair<std::string_view, Id>, Label> labels;

  /// The node of the nearest such label from `scope`, or none.
  [[nodiscard]] Id find_label(std::string_view name, Id scope) const;
};

/// Lowers the statements of the current proctype, adding their Steps.
[[nodiscard]] FlowGraph lower_body(LowerContext& context, const syntax::Proctype& proctype);

/// Adds the proctype's Points, completes its Steps, and fills in the remote references to its labels.
/// Of a damaged graph it only checks the labels.
void build_automaton(LowerContext& context, FlowGraph& graph);

}  // namespace trawl::promela
