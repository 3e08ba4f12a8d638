#include "lang/promela/ir/program.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::promela {
namespace {

void add_leaves(const Program& program, Type type, const std::string& name, std::uint32_t offset,
                std::vector<Leaf>& found) {
  if (const std::uint32_t length = std::exchange(type.length, 0); length != 0) {
    for (std::uint32_t i = 0; i < length; ++i)
      add_leaves(program, type, fmt::format("{}[{}]", name, i), offset + i * program.element_size(type),
                 found);
  } else if (type.structure == none) {
    found.push_back({name, type.scalar, offset, type.widened_bit});
  } else {
    for (const Structure::Field& field : program.structures[type.structure].fields)
      add_leaves(program, field.type, name + '.' + field.name, offset + field.offset, found);
  }
}

template <class Stores, class Visit>
void visit_stores(Stores& stores, const Visit& visit) {
  for (auto& store : stores) {
    visit(store.target, Use::written);
    visit(store.value, Use::assigned);
  }
}

template <class AnyStep, class Visit>
void visit_step(AnyStep& step, const Visit& visit) {
  visit(step.guard, Use::read);
  for (auto& label : step.fair_labels)
    if (label.value) visit(*label.value, Use::read);
  if (step.spawn) {
    visit(step.spawn->condition, Use::read);
    for (auto& argument : step.spawn->arguments) visit(argument, Use::read);
  }
  if (step.uses_channel()) visit(step.channel, Use::read);
  for (auto& value : step.values) visit(value, step.kind == Step::Kind::print ? Use::printed : Use::read);
  for (auto& field : step.pattern)
    if (field.kind == ReceiveField::Kind::match) visit(field.expr, Use::read);
  for (auto& field : step.pattern)
    if (field.kind == ReceiveField::Kind::store) visit(field.expr, Use::written);
  visit_stores(step.stores, visit);
}

template <class AnyProgram, class Visit>
void visit_program(AnyProgram& program, const Visit& visit) {
  visit_stores(program.initialisers, visit);
  for (auto& proctype : program.proctypes) {
    visit(proctype.provided, Use::read);
    for (auto& parameter : proctype.parameters) visit(parameter, Use::written);
    visit_stores(proctype.initialisers, visit);
  }
  for (auto& step : program.steps) visit_step(step, visit);
  for (auto& atom : program.atoms) visit(atom, Use::read);
}

}  // namespace

bool Program::has_rendezvous() const noexcept {
  return std::ranges::any_of(channel_types, [](const ChannelType& type) { return type.capacity == 0; });
}

std::uint32_t Program::element_size(const Type& type) const noexcept {
  return type.structure == none ? type.scalar.bytes() : structures[type.structure].size;
}

std::uint32_t Program::size_of(const Type& type) const noexcept {
  return element_size(type) * std::max(type.length, 1U);
}

const ChannelType* Program::known_type(const Expr& channel, Id proctype) const noexcept {
  const auto number = static_cast<std::size_t>(channel.value);
  if (channel.op == Op::own_channel) return &channel_types[proctypes[proctype].channels[number].type];
  if (channel.is_constant() && number >= 1 && number <= channels.size())
    return &channel_types[channels[number - 1].type];
  return nullptr;
}

bool Program::may_shake_hands(const Step& step) const noexcept {
  if (!step.uses_channel()) return false;
  const ChannelType* const type = known_type(step.channel, step.proctype);
  return type == nullptr ? has_rendezvous() : type->capacity == 0;
}

bool Program::uses(Op op) const {
  bool found = false;
  for_each_expr(*this, [&](const Expr& expr, Use) {
    found = found || any_node(expr, [&](const Expr& node) { return node.op == op; });
  });
  return found;
}

std::vector<Leaf> leaves(const Program& program, const Type& type, const std::string& name) {
  std::vector<Leaf> found;
  add_leaves(program, type, name, 0, found);
  return found;
}

void for_each_expr(Step& step, const std::function<void(Expr&, Use)>& visit) { visit_step(step, visit); }
void for_each_expr(const Step& step, const std::function<void(const Expr&, Use)>& visit) {
  visit_step(step, visit);
}
void for_each_expr(Program& program, const std::function<void(Expr&, Use)>& visit) {
  visit_program(program, visit);
}
void for_each_expr(const Program& program, const std::function<void(const Expr&, Use)>& visit) {
  visit_program(program, visit);
}

}  // namespace trawl::promela
