#include "lang/promela/symmetry/addresses.hpp"

#include <algorithm>

#include "lang/promela/symmetry/obstacle.hpp"

namespace trawl::promela::symmetry {
namespace {

/// One summand of an offset.
struct Term {
  const Expr* subscript = nullptr;
  std::uint32_t stride = 1;
  std::uint32_t length = 0;  ///< 0 where the subscript's type made the check needless
};

void add_terms(const Expr& offset, std::vector<Term>& terms, std::uint32_t& fixed) {
  if (offset.is_constant()) {
    fixed += static_cast<std::uint32_t>(offset.value);
  } else if (offset.op == Op::add) {
    for (const Expr& operand : offset.operands) add_terms(operand, terms, fixed);
  } else {
    const bool is_scaled = offset.op == Op::multiply && offset.operands[1].is_constant();
    const Expr& index = is_scaled ? offset.operands[0] : offset;
    const bool is_checked = index.op == Op::index;
    terms.push_back({is_checked ? index.operands.data() : &index,
                     is_scaled ? static_cast<std::uint32_t>(offset.operands[1].value) : 1,
                     is_checked ? static_cast<std::uint32_t>(index.value) : 0});
  }
}

}  // namespace

Address Addresses::of(const Expr& load) {
  const Var& var = program_.variables[load.ref];
  const Obstacle unknown_form{&var.place, obstacle::unknown_feature};
  std::vector<Term> terms;
  auto rest = static_cast<std::uint32_t>(load.value);
  if (load.operands.size() > (load.op == Op::load ? 0U : 1U)) add_terms(load.operands.back(), terms, rest);
  if (rest >= program_.size_of(var.type)) throw unknown_form;

  Address address;
  for (const Term& term : terms)
    if (term.length == 1) address.zeros.push_back(term.subscript);
  std::erase_if(terms, [](const Term& term) { return term.length == 1; });

  Field field{.variable = load.ref};
  Type type = var.type;
  for (;;) {
    if (type.length > 1) {
      // An inner array's stride is at most half that of an outer one, so the stride tells them apart.
      const std::uint32_t stride = program_.element_size(type);
      const auto [entry, is_new] =
          dimension_ids_.try_emplace({load.ref, field.offset, stride}, dimensions_.size());
      if (is_new) dimensions_.push_back({type.length, stride});
      field.dimensions.push_back(entry->second);
      Address::Subscript& subscript = address.subscripts.emplace_back();
      subscript.constant = static_cast<std::int32_t>(rest / stride);
      rest %= stride;
      if (const auto term = std::ranges::find(terms, stride, &Term::stride); term != terms.end()) {
        const bool is_bounded =
            term->length == 0 ? term->subscript->op == Op::load : term->length == type.length;
        if (subscript.constant != 0 || !is_bounded) throw unknown_form;
        subscript.expr = term->subscript;
        terms.erase(term);
      }
    }
    if (type.structure == none) break;
    const std::vector<Structure::Field>& parts = program_.structures[type.structure].fields;
    const Structure::Field& part =
        *std::prev(std::ranges::upper_bound(parts, rest, {}, &Structure::Field::offset));
    field.offset += part.offset;
    rest -= part.offset;
    type = part.type;
  }
  if (rest != 0 || !terms.empty()) throw unknown_form;

  field.scalar = type.scalar;
  const auto [entry, is_new] = field_ids_.try_emplace({load.ref, field.offset}, fields_.size());
  if (is_new) fields_.push_back(std::move(field));
  address.field = entry->second;
  return address;
}

void Addresses::for_each_element(
    Id id, const std::function<void(const std::vector<std::int32_t>&, std::uint32_t)>& visit) const {
  const Field& whole = fields_[id];
  std::size_t count = 1;
  for (const Id dimension : whole.dimensions) count *= dimensions_[dimension].length;
  std::vector<std::int32_t> subscripts(whole.dimensions.size());
  for (std::size_t element = 0; element < count; ++element) {
    std::uint32_t offset = whole.offset;
    std::size_t rest = element;
    for (std::size_t i = subscripts.size(); i-- > 0;) {
      const Dimension& array = dimensions_[whole.dimensions[i]];
      subscripts[i] = static_cast<std::int32_t>(rest % array.length);
      offset += static_cast<std::uint32_t>(subscripts[i]) * array.stride;
      rest /= array.length;
    }
    visit(subscripts, offset);
  }
}

std::optional<ChannelElement> as_channel_element(const Program& program, const Expr& expr) {
  if (expr.op != Op::add || expr.operands[1].op != Op::index) return std::nullopt;
  const Expr& first = expr.operands[0];
  const Expr& index = expr.operands[1];
  const bool is_global = first.is_constant() && first.value >= 1 &&
                         first.value - 1 + std::int64_t{index.value} <= std::ssize(program.channels);
  if (!is_global && first.op != Op::own_channel) return std::nullopt;
  return ChannelElement{&first, index.operands.data(), index.value};
}

Shifted as_shifted(const Expr& expr) {
  Shifted shifted{&expr};
  while (shifted.base->op == Op::add || shifted.base->op == Op::subtract) {
    const Expr& left = shifted.base->operands[0];
    const Expr& right = shifted.base->operands[1];
    const bool adds = shifted.base->op == Op::add;
    if (right.is_constant()) {
      shifted = {&left, adds ? shifted.offset + right.value : shifted.offset - right.value};
    } else if (left.is_constant() && adds && right.op != Op::index) {
      shifted = {&right, shifted.offset + left.value};
    } else {
      break;
    }
  }
  return shifted;
}

bool can_fail_itself(const Program& program, const Expr& node) {
  if (node.op == Op::length || node.op == Op::full || node.op == Op::poll) {
    const Expr& channel = node.operands[0];
    if (node.op != Op::poll && as_channel_element(program, channel)) return false;
    const ChannelType* const type = channel.is_constant() ? program.known_type(channel, none) : nullptr;
    return type == nullptr ||
           (node.op == Op::poll && (type->capacity == 0 || node.operands.size() > type->fields.size() + 1));
  }
  if (node.op == Op::divide || node.op == Op::remainder) return !node.operands[1].is_true();
  return can_fail({.op = node.op});
}

}  // namespace trawl::promela::symmetry
