#include "jobs/testgen/goals.hpp"

#include <array>
#include <charconv>

#include "base/radix_sort.hpp"
#include "report/json.hpp"

namespace trawl::testgen {

void Goals::append_name(std::string& out, Goal goal) const {
  if (kind == Kind::named) return append_json_string(out, names[goal]);
  constexpr std::size_t most_digits = 20;
  std::array<char, 2 * most_digits + 4> text;
  char* end = text.data();
  *end++ = '"';
  *end++ = kind == Kind::edges ? 't' : 's';
  const Goal node = goal >> choice_bits;
  end = std::to_chars(end, end + most_digits, node).ptr;
  if (kind == Kind::edges) {
    *end++ = '.';
    end = std::to_chars(end, end + most_digits, goal - (node << choice_bits)).ptr;
  }
  *end++ = '"';
  out.append(text.data(), static_cast<std::size_t>(end - text.data()));
}

void tidy(std::vector<Goal>& goals) {
  if (std::ranges::adjacent_find(goals, std::greater_equal()) == goals.end()) return;
  radix_sort(std::span(goals), std::identity());
  goals.erase(std::unique(goals.begin(), goals.end()), goals.end());
}

}  // namespace trawl::testgen
