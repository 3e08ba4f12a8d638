#include "model/abstraction/classes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "logic/conditions.hpp"

namespace trawl::abstraction {
namespace {

/// A type holds what survives being written and read.
ValueRange type_range(Stepper& stepper, State state, std::size_t variable) {
  const auto survives = [&](std::int64_t value) {
    stepper.write(state, variable, value);
    return stepper.read(state, variable) == value;
  };
  std::int64_t high = 0;
  while (high < INT64_MAX / 2 && survives(2 * high + 1)) high = 2 * high + 1;
  return {survives(-1) ? -high - 1 : 0, high};
}

void require_cover(const AbstractVariable& variable, ValueRange type) {
  const ValueRange whole = variable.declared.value_or(type);
  if (!type.has(whole.low) || !type.has(whole.high))
    variable.refuse(fmt::format("the range {} does not fit '{}', which holds {}", whole.text(), variable.name,
                                type.text()));

  std::vector<std::pair<ValueRange, std::string_view>> pieces;
  for (const ValueClass& one : variable.classes)
    for (const ValueRange& range : one.ranges) pieces.emplace_back(range, one.name);
  std::ranges::stable_sort(pieces, {}, [](const auto& piece) { return piece.first.low; });

  std::int64_t next = whole.low;
  const auto require_no_gap = [&](std::int64_t until) {
    if (next >= until) return;
    variable.refuse(
        fmt::format("no class of '{}' has {}", variable.name, ValueRange{next, until - 1}.text()),
        variable.declared
            ? "the classes must cover the declared range"
            : fmt::format("the classes must cover the type, {}, or a range: abstract {} in LOW..HIGH:",
                          type.text(), variable.name));
  };
  std::string_view previous;
  for (const auto& [range, name] : pieces) {
    if (!whole.has(range.low) || !whole.has(range.high))
      variable.refuse(fmt::format("the class {} has {}, but '{}' is within {}", name,
                                  whole.has(range.low) ? range.high : range.low, variable.name,
                                  whole.text()));
    if (range.low < next)
      variable.refuse(fmt::format("{} is in the class {}, and again in {}", range.low, previous, name));
    require_no_gap(range.low);
    next = range.high + 1;
    previous = name;
  }
  require_no_gap(whole.high + 1);
}

void for_each_value(const ValueClass& values, const std::function<void(std::int64_t)>& visit) {
  for (const ValueRange& range : values.tried())
    for (std::int64_t value = range.low; value <= range.high; ++value) visit(value);
}

}  // namespace

std::string ValueRange::text() const {
  return low == high ? std::to_string(low) : fmt::format("{}..{}", low, high);
}

std::uint64_t ValueClass::size() const noexcept {
  std::uint64_t count = 0;
  for (const ValueRange& range : tried()) count += static_cast<std::uint64_t>(range.high - range.low + 1);
  return count;
}

const ValueClass& AbstractVariable::class_of(std::int64_t value) const {
  for (const ValueClass& one : classes)
    for (const ValueRange& range : one.ranges)
      if (range.has(value)) return one;
  assert(false && "the classes cover the type, or a guard keeps the value in their range");
  return classes.front();
}

void AbstractVariable::refuse(std::string message, std::string hint) const {
  throw InputError(Diagnostic{origin.place, std::move(message), origin.source_line, std::move(hint)});
}

State readable_copy(StateView state) {
  State copy;
  copy.reserve(state.size() + Successors::slack);
  copy.assign(state.begin(), state.end());
  return copy;
}

void require_partition(const Partition& partition, Stepper& stepper, StateView state) {
  for (std::size_t i = 0; i < partition.size(); ++i)
    require_cover(partition[i], type_range(stepper, readable_copy(state), i));
}

void relabel(const Partition& partition, Stepper& stepper, std::span<std::byte> state) {
  for (std::size_t i = 0; i < partition.size(); ++i)
    stepper.write(state, i, partition[i].class_of(stepper.read(state, i)).ranges.front().low);
}

bool for_each_member(const Partition& partition, Stepper& stepper, StateView label,
                     const StateVisitor& visit) {
  std::vector<const ValueClass*> classes;
  std::uint64_t combinations = 1;
  for (std::size_t i = 0; i < partition.size(); ++i) {
    classes.push_back(&partition[i].class_of(stepper.read(label, i)));
    combinations *= std::min(classes.back()->size(), most_combinations + 1);
    if (combinations > most_combinations) return false;
  }
  State member = readable_copy(label);
  const std::function<void(std::size_t)> vary_from = [&](std::size_t i) {
    if (i == classes.size()) return visit(member);
    for_each_value(*classes[i], [&](std::int64_t value) {
      stepper.write(member, i, value);
      vary_from(i + 1);
    });
  };
  vary_from(0);
  return true;
}

AtomComparison::AtomComparison(const Partition& partition, Stepper& stepper,
                               const std::vector<std::string>& atoms)
    : partition_(partition),
      stepper_(stepper),
      atoms_(atoms),
      values_(logic::words_for(atoms.size())),
      others_(values_.size()) {}

void AtomComparison::add(StateView member) {
  if (!dissenter_.empty()) return;
  std::ranges::fill(others_, 0);
  if (!stepper_.evaluate(member, others_)) {
    failed_ = true;
  } else if (first_.empty()) {
    first_ = readable_copy(member);
    values_ = others_;
  } else if (others_ != values_) {
    dissenter_ = readable_copy(member);
  }
}

void AtomComparison::refuse_difference() const {
  if (dissenter_.empty()) return;
  std::size_t atom = 0;
  while (logic::value_of(values_, atom) == logic::value_of(others_, atom)) ++atom;
  std::string first_values;
  std::string other_values;
  std::size_t culprit = 0;
  for (std::size_t i = 0; i < partition_.size(); ++i) {
    if (stepper_.read(first_, i) == stepper_.read(dissenter_, i)) continue;
    const char* const comma = first_values.empty() ? "" : ", ";
    first_values += fmt::format("{}{} = {}", comma, partition_[i].name, stepper_.read(first_, i));
    other_values += fmt::format("{}{} = {}", comma, partition_[i].name, stepper_.read(dissenter_, i));
    culprit = i;
  }
  const AbstractVariable& variable = partition_[culprit];
  const bool at_first = logic::value_of(values_, atom);
  variable.refuse(fmt::format("`{}` is not constant on the class {}: it is {} for {} and {} for {}",
                              atoms_[atom], variable.class_of(stepper_.read(first_, culprit)).name, at_first,
                              first_values, !at_first, other_values),
                  "put these values in different classes");
}

void require_constant_atoms(const Partition& partition, Stepper& stepper, StateView state,
                            const std::vector<std::string>& atoms) {
  for (std::size_t i = 0; i < partition.size(); ++i) {
    State member = readable_copy(state);
    for (const ValueClass& values : partition[i].classes) {
      // A search that meets such a class gives no proof.
      if (values.size() > most_combinations) continue;
      AtomComparison comparison(partition, stepper, atoms);
      for_each_value(values, [&](std::int64_t value) {
        stepper.write(member, i, value);
        comparison.add(member);
      });
      comparison.refuse_difference();
    }
  }
}

}  // namespace trawl::abstraction
