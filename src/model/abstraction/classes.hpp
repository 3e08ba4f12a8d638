#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "trawl/model.hpp"

namespace trawl::abstraction {

/// Both ends are included.
struct ValueRange {
  std::int64_t low = 0;
  std::int64_t high = 0;

  [[nodiscard]] bool has(std::int64_t value) const noexcept { return low <= value && value <= high; }
  [[nodiscard]] std::string text() const;
};

/// Values that are not told apart. The first of them stands for all in a state.
struct ValueClass {
  std::string name;
  std::vector<ValueRange> ranges;
  /// If it is not empty, some of the values, which between them do whatever any of them does.
  std::vector<ValueRange> telling;

  [[nodiscard]] const std::vector<ValueRange>& tried() const { return telling.empty() ? ranges : telling; }
  /// Of tried().
  [[nodiscard]] std::uint64_t size() const noexcept;
};

struct AbstractVariable {
  std::string name;
  std::vector<ValueClass> classes;
  /// What the classes cover, if that is not the whole type.
  std::optional<ValueRange> declared;
  /// The place and line of the declaration, for messages about it.
  Diagnostic origin;

  /// Requires a value that a class has.
  [[nodiscard]] const ValueClass& class_of(std::int64_t value) const;
  [[noreturn]] void refuse(std::string message, std::string hint = {}) const;
};

/// Entry i is Request::variables[i] of every Stepper that is passed to the functions below.
using Partition = std::vector<AbstractVariable>;

/// No abstract state may stand for more concrete ones.
inline constexpr std::uint64_t most_combinations = 1'000'000;

/// Throws InputError unless the classes are disjoint, and cover the declared range or else the type. It finds
/// the type by writing to a copy of `state`.
void require_partition(const Partition& partition, Stepper& stepper, StateView state);

/// Turns a concrete state into its label, which has the first value of each variable's class.
void relabel(const Partition& partition, Stepper& stepper, std::span<std::byte> state);

using StateVisitor = std::function<void(StateView)>;

/// Visits every state with this label and with values that are tried. False, and none is visited, if they are
/// over `most_combinations`.
bool for_each_member(const Partition& partition, Stepper& stepper, StateView label,
                     const StateVisitor& visit);

/// Compares what the atoms are on states that share a label.
class AtomComparison {
 public:
  /// `atoms` has the text of each of Request::atoms.
  AtomComparison(const Partition& partition, Stepper& stepper, const std::vector<std::string>& atoms);

  void add(StateView member);
  /// The atoms could be evaluated on all members, and have the same values on all.
  [[nodiscard]] bool agrees() const noexcept { return !failed_ && dissenter_.empty(); }
  [[nodiscard]] std::span<const std::uint64_t> values() const noexcept { return values_; }
  /// Throws InputError, which names two values, if two members differ.
  void refuse_difference() const;

 private:
  const Partition& partition_;
  Stepper& stepper_;
  const std::vector<std::string>& atoms_;
  std::vector<std::uint64_t> values_;
  std::vector<std::uint64_t> others_;
  State first_;
  State dissenter_;
  bool failed_ = false;
};

/// Throws InputError if an atom changes within a class, where all else is as in `state`.
void require_constant_atoms(const Partition& partition, Stepper& stepper, StateView state,
                            const std::vector<std::string>& atoms);

/// A copy that may be read a little past its end, like a target in a buffer.
[[nodiscard]] State readable_copy(StateView state);

}  // namespace trawl::abstraction
