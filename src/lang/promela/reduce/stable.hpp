#pragma once

#include <set>
#include <utility>
#include <vector>

#include "lang/promela/run/system.hpp"

namespace trawl::promela {

/// Tells which expressions keep their value for as long as a process will use them: those made of `_pid`, own
/// channels, and locals that no step writes.
class StableValues {
 public:
  explicit StableValues(const System& system) : program_(system.program), uses_(program_.variables.size()) {
    const bool by_field = system.request.reductions.edition >= 2;
    for (const Step& step : program_.steps) {
      for_each_expr(step, [&](const Expr& whole, Use use) {
        if (use != Use::written) return;
        const bool is_field =
            by_field && whole.operands.empty() && program_.variables[whole.ref].type.structure != none;
        uses_[whole.ref] = std::max(uses_[whole.ref], is_field ? Written::in_fields : Written::anywhere);
        if (is_field) fields_.emplace(whole.ref, whole.value);
      });
      for (const Store& store : step.stores)
        if (store.count > 1) uses_[store.target.ref] = Written::anywhere;
    }
  }

  [[nodiscard]] bool contains(const Expr& expr) const {
    return !any_node(expr, [&](const Expr& node) {
      return node.op == Op::load ? may_change(node) : node.op > Op::pid && node.op != Op::own_channel;
    });
  }

 private:
  enum class Written : std::uint8_t { nowhere, in_fields, anywhere };

  [[nodiscard]] bool may_change(const Expr& load) const {
    const Var& var = program_.variables[load.ref];
    if (var.owner == none || var.named_in_c || uses_[load.ref] == Written::anywhere) return true;
    return uses_[load.ref] == Written::in_fields &&
           (!load.operands.empty() || fields_.contains({load.ref, load.value}));
  }

  const Program& program_;
  std::vector<Written> uses_;                     ///< by variable
  std::set<std::pair<Id, std::int32_t>> fields_;  ///< written, by variable and offset
};

}  // namespace trawl::promela
