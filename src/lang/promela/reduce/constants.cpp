// Constant propagation, in its simplest form (Kildall 1973): a variable that only its initialiser writes is
// replaced by that value everywhere. Channel declarations are such variables.
#include <algorithm>

#include "lang/promela/reduce/passes.hpp"

namespace trawl::promela {
namespace {

class ConstantFinder {
 public:
  explicit ConstantFinder(System& system) : program_(system.program), values_(program_.variables.size()) {
    std::vector<bool> varies(program_.variables.size());
    const auto note = [&](const Expr& whole, Use use) {
      if (use == Use::written) varies[whole.ref] = true;
      for_each_node(whole, [&](const Expr& node) {
        if (node.op == Op::remote_load) varies[node.ref] = true;
      });
    };
    for (const Step& step : std::as_const(program_.steps)) for_each_expr(step, note);
    for (const Proctype& proctype : program_.proctypes)
      for (const Expr& parameter : proctype.parameters) note(parameter, Use::written);
    for_each_expr(std::as_const(program_), [&](const Expr& whole, Use) { note(whole, Use::read); });
    for (const Watched& watched : system.variables) varies[watched.load.ref] = true;
    for (const Watched& watched : system.changes) varies[watched.load.ref] = true;

    for (Id id = 0; id < varies.size(); ++id) {
      const Type& type = program_.variables[id].type;
      if (program_.variables[id].named_in_c) varies[id] = true;
      if (!varies[id] && type.structure == none && type.length == 0) values_[id] = constant(0);
      fixed_.push_back(!varies[id]);
    }
  }

  void rewrite() {
    read_initialisers(program_.initialisers);
    for (Proctype& proctype : program_.proctypes) read_initialisers(proctype.initialisers);
    for_each_expr(program_, [&](Expr& whole, Use use) {
      if (use != Use::written) return substitute(whole);
      for (Expr& offset : whole.operands) substitute(offset);
      fold(whole);
    });
    for (Id id = 0; id < values_.size(); ++id) {
      if (!values_[id]) continue;
      Var& var = program_.variables[id];
      var.elided = true;
      if (values_[id]->is_constant() && var.type.length == 0) var.fixed_value = values_[id]->value;
    }
  }

 private:
  /// In order, since an initialiser may read the variables before it.
  void read_initialisers(std::vector<Store>& stores) {
    for (std::size_t i = 0; i < stores.size(); ++i) {
      Store& store = stores[i];
      substitute(store.value);
      const Id id = store.target.ref;
      const Type& type = program_.variables[id].type;
      if (!fixed_[id] || type.structure != none || store.target.value != 0) continue;
      const bool known = store.value.is_constant() || store.value.op == Op::own_channel;
      values_[id].reset();
      if (!known || (type.length != 0 && !numbers_channels(std::span(stores).subspan(i), type))) continue;
      values_[id] = store.value;
      if (store.value.is_constant()) values_[id]->value = type.scalar.truncate(store.value.value);
    }
  }

  /// An array of channels with buffers has consecutive numbers.
  static bool numbers_channels(std::span<const Store> stores, const Type& type) {
    if (type.scalar.meaning != Scalar::Meaning::channel || stores.size() < type.length) return false;
    for (std::uint32_t i = 0; i < type.length; ++i) {
      const Expr& value = stores[i].value;
      if (stores[i].target.ref != stores[0].target.ref || stores[i].count != 1 ||
          value.op != stores[0].value.op ||
          value.value != stores[0].value.value + static_cast<std::int32_t>(i))
        return false;
    }
    return true;
  }

  void substitute(Expr& whole) const {
    for_each_node(whole, [&](Expr& node) {
      fold(node);
      if (node.op != Op::load || !values_[node.ref]) return;
      Expr value = *values_[node.ref];
      value.value += node.value;
      value.scalar = node.scalar;
      node = node.operands.empty() ? std::move(value)
                                   : operation(Op::add, std::move(value), std::move(node.operands[0]));
    });
  }

  Program& program_;
  std::vector<bool> fixed_;
  /// By variable; for an array of channels, its first.
  std::vector<std::optional<Expr>> values_;
};

}  // namespace

void propagate_constants(System& system) { ConstantFinder(system).rewrite(); }

}  // namespace trawl::promela
