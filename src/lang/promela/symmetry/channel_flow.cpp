// A points-to analysis by inclusion (Andersen 1994), over the whole program. A channel is a number that any
// variable can hold, so every value is followed, and one that is computed may name any channel.
#include "lang/promela/symmetry/channel_flow.hpp"

#include <algorithm>

namespace trawl::promela::symmetry {
namespace {

/// A pass carries a channel at least one assignment further. Real models need a handful.
constexpr int most_flow_passes = 32;

}  // namespace

ChannelFlow::ChannelFlow(const Program& program, Addresses& addresses)
    : program_(program), addresses_(addresses) {
  for (const Channel& channel : program.channels) types_.push_back(&program.channel_types[channel.type]);
  for (const Proctype& proctype : program.proctypes) {
    first_local_.push_back(static_cast<Id>(types_.size()));
    for (const Channel& channel : proctype.channels) types_.push_back(&program.channel_types[channel.type]);
  }
  locals_ = range(program.channels.size(), types_.size() - program.channels.size());
}

ChannelFlow::Channels ChannelFlow::range(std::size_t first, std::size_t count) {
  Channels channels;
  for (std::size_t id = first; id < first + count; ++id) channels.set(std::min(id, channels.size() - 1));
  return channels;
}

std::vector<Id> ChannelFlow::list(const Channels& channels) const {
  std::vector<Id> ids;
  for (Id id = 0; id < types_.size(); ++id)
    if (channels[std::min<std::size_t>(id, channels.size() - 1)]) ids.push_back(id);
  return ids;
}

std::vector<Id> ChannelFlow::named_by(const Expr& channel, Id proctype) {
  if (const std::optional<Channels> direct = named_directly(channel, proctype)) return list(*direct);
  if (!std::exchange(is_solved_, true)) solve();
  return list(gave_up_ ? Channels().set() : held_by(channel, proctype));
}

std::optional<ChannelFlow::Channels> ChannelFlow::named_directly(const Expr& expr, Id proctype) const {
  const std::optional<ChannelElement> element = as_channel_element(program_, expr);
  const Expr& first = element ? *element->first : expr;
  const auto count = static_cast<std::size_t>(element ? element->length : 1);
  if (first.op == Op::own_channel)
    return range(declaration(proctype, static_cast<std::uint32_t>(first.value)), count);
  if (!first.is_constant()) return std::nullopt;
  // A store may cut the number down to its lowest byte.
  const auto number = static_cast<std::uint8_t>(first.value);
  if (number == 0) return Channels();
  return number <= program_.channels.size() ? range(number - 1U, count) : locals_;
}

ChannelFlow::Channels ChannelFlow::held_by(const Expr& expr, Id proctype) {
  if (const std::optional<Channels> direct = named_directly(expr, proctype)) {
    // The number of a channel that has ended with its process is used again.
    const bool may_end =
        (*direct & locals_).any() && proctype != none && program_.proctypes[proctype].end != none;
    return may_end ? *direct | locals_ : *direct;
  }
  if (expr.reads_variable()) return in_fields_[addresses_.of(expr).field];
  if (expr.op == Op::choose) return held_by(expr.operands[1], proctype) | held_by(expr.operands[2], proctype);
  return Channels().set();
}

void ChannelFlow::solve() {
  has_grown_ = true;
  for (int pass = 0; pass < most_flow_passes && std::exchange(has_grown_, false); ++pass) {
    for (const Store& store : program_.initialisers) assign(store.target, held_by(store.value, none));
    for (Id id = 0; id < program_.proctypes.size(); ++id)
      for (const Store& store : program_.proctypes[id].initialisers)
        assign(store.target, held_by(store.value, id));
    for (const Step& step : program_.steps) follow(step);
  }
  gave_up_ = has_grown_;
}

void ChannelFlow::follow(const Step& step) {
  for (const Store& store : step.stores) assign(store.target, held_by(store.value, step.proctype));
  if (step.spawn) {
    const std::vector<Expr>& parameters = program_.proctypes[step.spawn->proctype].parameters;
    for (std::size_t i = 0; i < std::min(parameters.size(), step.spawn->arguments.size()); ++i)
      assign(parameters[i], held_by(step.spawn->arguments[i], step.proctype));
  }
  if (!step.uses_channel()) return;
  const std::optional<Channels> direct = named_directly(step.channel, step.proctype);
  for (const Id id : list(direct ? *direct : held_by(step.channel, step.proctype))) {
    const std::vector<Scalar>& fields = types_[id]->fields;
    if (step.values.size() == fields.size())
      for (std::size_t i = 0; i < fields.size(); ++i)
        widen(in_messages_[{id, i}], fields[i], held_by(step.values[i], step.proctype));
    if (step.pattern.size() == fields.size())
      for (std::size_t i = 0; i < fields.size(); ++i)
        if (step.pattern[i].kind == ReceiveField::Kind::store)
          assign(step.pattern[i].expr, in_messages_[{id, i}]);
  }
}

void ChannelFlow::assign(const Expr& target, const Channels& channels) {
  widen(in_fields_[addresses_.of(target).field], target.scalar, channels);
}

void ChannelFlow::widen(Channels& known, Scalar scalar, Channels more) {
  if (scalar.bits < 8) more.set();
  has_grown_ = has_grown_ || (more & ~known).any();
  known |= more;
}

}  // namespace trawl::promela::symmetry
