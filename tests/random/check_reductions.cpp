// check_reductions MOST_STATES MODEL...
// Tests the analysis behind the reductions in the first states of each model. Exits 1 if it is wrong in any.
#include <fmt/core.h>

#include "base/diagnostic.hpp"
#include "lang/promela/promela.hpp"
#include "lang/promela/reduction_check.hpp"

namespace {

int check(std::size_t most_states, std::span<char*> paths) {
  using namespace trawl::promela;
  testing::Checked checked;
  std::size_t refused = 0;
  std::size_t unsound = 0;
  for (const char* const path : paths) {
    try {
      testing::check_reductions(testing::lower_sources(language().read({.paths = {path}})), most_states,
                                checked);
    } catch (const trawl::InputError&) {
      ++refused;
    } catch (const testing::UnsoundReduction& fault) {
      ++unsound;
      fmt::print("{}: {}\n", path, fault.what());
    }
  }
  fmt::print(
      "{} models, {} refused, {} unsound; {} states, {} ample sets, {} merged steps, {} pairs, {} removals, "
      "{} wakings\n",
      paths.size(), refused, unsound, checked.states, checked.ample_sets, checked.merged_steps, checked.pairs,
      checked.removals, checked.wakings);
  return unsound == 0 && checked.pairs != 0 ? 0 : 1;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count < 3) throw std::invalid_argument("usage: check_reductions MOST_STATES MODEL...");
    return check(std::stoul(arguments[1]), std::span(arguments, static_cast<std::size_t>(count)).subspan(2));
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return 2;
  }
}
