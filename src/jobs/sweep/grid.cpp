#include "jobs/sweep/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>

#include "base/diagnostic.hpp"
#include "base/units.hpp"

namespace trawl {
namespace {

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  text = without_blanks(text);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Splits at the commas outside brackets and quotes.
std::vector<std::string_view> list_items(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == '\\') ++at;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if (c == ')' || c == ']' || c == '}') {
      --depth;
    } else if (c == ',' && depth == 0) {
      items.push_back(without_blanks(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  items.push_back(without_blanks(text.substr(start)));
  return items;
}

[[noreturn]] void refuse_size() {
  throw InputError(fmt::format("a sweep has at most {}", show_count(Grid::most_combinations, "combination")));
}

/// Adds the values of `item` if it is a range.
bool add_range(std::string_view item, Axis& axis) {
  const std::size_t dots = item.find("..");
  if (dots == std::string_view::npos) return false;
  const auto first = whole_number(item.substr(0, dots));
  const auto last = whole_number(item.substr(dots + 2));
  if (!first && !last) return false;
  if (!first || !last || *first > *last)
    throw InputError(fmt::format("-D {}: '{}' is not a range", axis.name, item),
                     "a range is two whole numbers, the smaller first, as in 2..6");
  const auto span = static_cast<std::uint64_t>(*last) - static_cast<std::uint64_t>(*first);
  if (span >= Grid::most_combinations) refuse_size();
  for (std::int64_t i = 0; i <= static_cast<std::int64_t>(span); ++i)
    axis.values.emplace_back(std::to_string(*first + i));
  return true;
}

std::string setting_text(const Axis& axis, const std::optional<std::string>& value) {
  return value ? axis.name + '=' + *value : axis.name + " undefined";
}

}  // namespace

Grid::Grid(const std::vector<std::string>& defines, const std::vector<std::string>& toggles) {
  std::vector<std::string> names = toggles;
  for (const std::string& define : defines) {
    const std::size_t equals = std::min(define.find('='), define.size());
    Axis axis{names.emplace_back(define.substr(0, equals))};
    const std::vector<std::string_view> items =
        list_items(std::string_view(define).substr(std::min(equals + 1, define.size())));
    bool swept = items.size() > 1;
    for (const std::string_view item : items) {
      if (item.empty() && items.size() > 1)
        throw InputError(fmt::format("-D {}: the list has an empty value", define));
      if (add_range(item, axis))
        swept = true;
      else
        axis.values.emplace_back(item);
    }
    if (swept)
      add_axis(std::move(axis));
    else
      fixed_.push_back(define);
  }
  for (const std::string& name : toggles) {
    if (name.find('=') != std::string::npos)
      throw InputError(fmt::format("--toggle takes a name alone, not '{}'", name));
    add_axis({name, {std::nullopt, "1"}});
  }
  for (const Axis& axis : axes_)
    if (std::ranges::count(names, axis.name) > 1)
      throw InputError(axis.name + " is given twice",
                       fmt::format("list its values once, as in -D {}=1,2", axis.name));
  if (axes_.empty())
    throw InputError("there is nothing to sweep", "give -D NAME=2..6, -D NAME=a,b or --toggle NAME");
}

void Grid::add_axis(Axis axis) {
  size_ *= axis.values.size();
  if (size_ > most_combinations) refuse_size();
  axes_.push_back(std::move(axis));
}

std::size_t Grid::position(std::size_t combination, std::size_t axis) const {
  for (std::size_t later = axes_.size() - 1; later > axis; --later) combination /= axes_[later].values.size();
  return combination % axes_[axis].values.size();
}

const std::optional<std::string>& Grid::value(std::size_t combination, std::size_t axis) const {
  return axes_[axis].values[position(combination, axis)];
}

std::vector<std::string> Grid::defines(std::size_t combination) const {
  std::vector<std::string> defines = fixed_;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis)
    if (const auto& chosen = value(combination, axis)) defines.push_back(setting_text(axes_[axis], chosen));
  return defines;
}

std::string Grid::describe(std::size_t combination) const {
  std::string text;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis)
    text += (axis == 0 ? "" : ", ") + setting_text(axes_[axis], value(combination, axis));
  return text;
}

bool Grid::is_smaller(std::size_t a, std::size_t b) const {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const auto first = whole_number(value(a, axis).value_or(""));
    const auto second = whole_number(value(b, axis).value_or(""));
    if (first && second && first != second) return first < second;
    if (position(a, axis) != position(b, axis)) return position(a, axis) < position(b, axis);
  }
  return false;
}

std::optional<std::size_t> Grid::size_axis() const {
  std::optional<std::size_t> longest;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const auto& values = axes_[axis].values;
    const bool is_numeric = std::ranges::all_of(
        values, [](const auto& one) { return whole_number(one.value_or("")).has_value(); });
    if (is_numeric && values.size() > (longest ? axes_[*longest].values.size() : 1)) longest = axis;
  }
  return longest;
}

std::optional<std::size_t> Grid::next_smaller(std::size_t combination, std::size_t axis) const {
  std::size_t stride = 1;
  for (std::size_t later = axis + 1; later < axes_.size(); ++later) stride *= axes_[later].values.size();
  const std::size_t first = combination - position(combination, axis) * stride;
  const auto number = [&](std::size_t one) { return whole_number(*value(one, axis)); };
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < axes_[axis].values.size(); ++i)
    if (const std::size_t other = first + i * stride;
        number(other) < number(combination) && (!found || number(*found) < number(other)))
      found = other;
  return found;
}

void Grid::require_differences(const std::vector<std::string>& meanings) const {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const Axis& swept = axes_[axis];
    std::vector<std::string> slices(swept.values.size());
    for (std::size_t combination = 0; combination < size_; ++combination)
      slices[position(combination, axis)] += meanings[combination] + '\n';
    std::map<std::string_view, std::size_t> seen;
    for (std::size_t i = 0; i < slices.size(); ++i) {
      const auto [first, is_new] = seen.emplace(slices[i], i);
      if (is_new) continue;
      throw InputError(
          fmt::format("{} and {} make no difference to the model",
                      setting_text(swept, swept.values[first->second]), setting_text(swept, swept.values[i])),
          fmt::format(
              "check the spelling; if the model defines {0} itself, put that between #ifndef {0} and #endif",
              swept.name));
    }
  }
}

}  // namespace trawl
