// Two expressions are compared up to the order of operands that commute. Each normal form gets a number, so
// that comparing them is exact and cheap.
#include "lang/promela/symmetry/normal_form.hpp"

#include <algorithm>

namespace trawl::promela::symmetry {
namespace {

using Form = std::vector<std::int64_t>;

bool is_lazy(Op op) { return op == Op::logical_and || op == Op::logical_or; }

bool is_associative(Op op) {
  return is_lazy(op) || op == Op::add || op == Op::multiply || (op >= Op::bit_and && op <= Op::bit_xor);
}

void add_chain(const Expr& expr, Op op, std::vector<const Expr*>& chain) {
  for (const Expr& operand : expr.operands) {
    if (operand.op == op && is_associative(op)) {
      add_chain(operand, op, chain);
    } else {
      chain.push_back(&operand);
    }
  }
}

class Normaliser {
 public:
  Normaliser(const Program& program, Typing& typing, const Swap& swap, std::map<Form, std::int64_t>& numbers)
      : program_(program), typing_(typing), swap_(swap), numbers_(numbers) {}

  std::int64_t number(const Expr& expr) {
    if (const auto known = known_.find(&expr); known != known_.end()) return known->second;
    const std::int64_t found = number(form(expr));
    return known_[&expr] = found;
  }

 private:
  std::int64_t number(Form form) {
    return numbers_.try_emplace(std::move(form), numbers_.size()).first->second;
  }

  [[nodiscard]] Form swapped(SortedConstant constant) const {
    return {static_cast<std::int64_t>(Op::constant),
            swap_.apply(typing_.sorts, constant.sort, constant.value)};
  }

  Form form(const Expr& expr) {
    if (const auto constant = typing_.constants.find(&expr); constant != typing_.constants.end())
      return swapped(constant->second);
    if (expr.reads_variable()) return variable(expr);
    std::vector<const Expr*> chain;
    add_chain(expr, expr.op, chain);
    Form made;
    for (const Expr* const operand : chain) made.push_back(number(*operand));
    if (is_lazy(expr.op)) {
      sort_where_errors_allow(chain, made);
    } else if (is_associative(expr.op) || expr.op == Op::equal || expr.op == Op::not_equal) {
      std::ranges::sort(made);
    }
    made.insert(made.begin(),
                {static_cast<std::int64_t>(expr.op),
                 expr.op == Op::at_label ? std::int64_t{program_.labels[expr.ref]} : expr.value});
    return made;
  }

  Form variable(const Expr& load) {
    const Address address = typing_.addresses.of(load);
    Form made{static_cast<std::int64_t>(load.op), address.field};
    if (load.op == Op::remote_load) made.push_back(number(load.operands[0]));
    for (std::size_t i = 0; i < address.subscripts.size(); ++i) {
      const Address::Subscript& subscript = address.subscripts[i];
      const Sort dimension = typing_.dimensions.at(typing_.addresses.field(address.field).dimensions[i]);
      made.push_back(subscript.expr != nullptr ? number(*subscript.expr)
                                               : number(swapped({dimension, subscript.constant})));
    }
    for (const Expr* const subscript : address.zeros) made.push_back(number(*subscript));
    return made;
  }

  /// The nodes one of which fails whenever the operand does, and only then. Nothing if it may skip some.
  std::optional<std::set<std::int64_t>> risks(const Expr& operand) {
    std::set<std::int64_t> found;
    bool may_skip = false;
    for_each_node(operand, [&](const Expr& node) {
      if (can_fail_itself(program_, node)) found.insert(number(node));
      may_skip = may_skip || is_lazy(node.op) || node.op == Op::choose || node.op == Op::poll;
    });
    return may_skip && !found.empty() ? std::nullopt : std::optional(found);
  }

  /// An operand of `&&` may keep a later one from failing. Neighbours that fail alike can change places.
  void sort_where_errors_allow(const std::vector<const Expr*>& chain, Form& numbers) {
    for (std::size_t begin = 0, end = 0; begin < chain.size(); begin = end) {
      const std::optional<std::set<std::int64_t>> first = risks(*chain[begin]);
      end = begin + 1;
      while (first && end < chain.size() && risks(*chain[end]) == first) ++end;
      std::ranges::sort(std::span(numbers).subspan(begin, end - begin));
    }
  }

  const Program& program_;
  Typing& typing_;
  const Swap& swap_;
  std::map<Form, std::int64_t>& numbers_;
  std::unordered_map<const Expr*, std::int64_t> known_;
};

}  // namespace

bool survives(const Program& program, Typing& typing, const Expr& expr, const Swap& swap) {
  std::map<Form, std::int64_t> numbers;
  const Swap identity;
  const std::int64_t before = Normaliser(program, typing, identity, numbers).number(expr);
  return Normaliser(program, typing, swap, numbers).number(expr) == before;
}

}  // namespace trawl::promela::symmetry
