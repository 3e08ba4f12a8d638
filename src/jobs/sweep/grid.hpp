#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace trawl {

/// A macro whose values are swept. No value stands for leaving it undefined.
struct Axis {
  std::string name;
  std::vector<std::optional<std::string>> values;
};

/// The combinations of a sweep, numbered so that the last axis changes fastest.
class Grid {
 public:
  static constexpr std::size_t most_combinations = 10'000;

  /// From the values of -D and --toggle. Throws InputError.
  Grid(const std::vector<std::string>& defines, const std::vector<std::string>& toggles);

  [[nodiscard]] const std::vector<Axis>& axes() const noexcept { return axes_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const std::optional<std::string>& value(std::size_t combination, std::size_t axis) const;
  /// All the combination's defines, swept or not.
  [[nodiscard]] std::vector<std::string> defines(std::size_t combination) const;
  /// "N=3, FIX undefined"
  [[nodiscard]] std::string describe(std::size_t combination) const;
  /// Axis by axis: numbers by their value, and other values in the order given.
  [[nodiscard]] bool is_smaller(std::size_t a, std::size_t b) const;
  /// The axis along which the model grows: of those whose values are all numbers, the longest.
  [[nodiscard]] std::optional<std::size_t> size_axis() const;
  /// The combination that differs only in having the next smaller number on this axis.
  [[nodiscard]] std::optional<std::size_t> next_smaller(std::size_t combination, std::size_t axis) const;

  /// `meanings` has a text for each combination. Throws InputError if two values of an axis give the same
  /// one whatever the other axes are.
  void require_differences(const std::vector<std::string>& meanings) const;

 private:
  void add_axis(Axis axis);
  [[nodiscard]] std::size_t position(std::size_t combination, std::size_t axis) const;

  std::vector<Axis> axes_;
  std::vector<std::string> fixed_;
  std::size_t size_ = 1;
};

}  // namespace trawl
