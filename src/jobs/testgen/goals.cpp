#include "jobs/testgen/goals.hpp"

#include <bit>
#include <charconv>

#include "base/radix_sort.hpp"
#include "report/json.hpp"

namespace trawl::testgen {
namespace {

/// Where the goals are dense, a bit for each possible one sorts them in two passes.
void sort_by_bitmap(std::vector<Goal>& goals, Goal least, Goal greatest) {
  std::vector<std::uint64_t> bits((greatest - least) / 64 + 1);
  for (const Goal goal : goals) bits[(goal - least) / 64] |= std::uint64_t{1} << (goal - least) % 64;
  goals.clear();
  for (std::size_t word = 0; word < bits.size(); ++word)
    for (std::uint64_t rest = bits[word]; rest != 0; rest &= rest - 1)
      goals.push_back(least + 64 * word + static_cast<unsigned>(std::countr_zero(rest)));
}

}  // namespace

void Goals::append_names(std::string& out, std::span<const Goal> goals) const {
  if (kind == Kind::named) {
    for (const Goal goal : goals) append_json_string(out += ',', names[goal]);
    return;
  }
  constexpr std::size_t most_digits = 20;
  const bool are_edges = kind == Kind::edges;
  const std::size_t before = out.size();
  out.resize(before + goals.size() * (2 * most_digits + 5));
  char* end = out.data() + before;
  for (const Goal goal : goals) {
    end = std::copy_n(are_edges ? ",\"t" : ",\"s", 3, end);
    const Goal node = goal >> choice_bits;
    end = std::to_chars(end, end + most_digits, node).ptr;
    if (are_edges) {
      *end++ = '.';
      end = std::to_chars(end, end + most_digits, goal - (node << choice_bits)).ptr;
    }
    *end++ = '"';
  }
  out.resize(static_cast<std::size_t>(end - out.data()));
}

void tidy(std::vector<Goal>& goals) {
  if (std::ranges::adjacent_find(goals, std::greater_equal()) == goals.end()) return;
  const auto [least, greatest] = std::ranges::minmax(goals);
  if ((greatest - least) / 64 < goals.size()) return sort_by_bitmap(goals, least, greatest);
  radix_sort(std::span(goals), std::identity());
  goals.erase(std::unique(goals.begin(), goals.end()), goals.end());
}

}  // namespace trawl::testgen
