// Stands in for libFuzzer: runs the named files twice each. A target that keeps something from one input to
// the next may refuse all but the first unread, and would then find nothing however long it is fuzzed.

#include <iostream>
#include <span>

#include "base/files.hpp"
#include "readers.hpp"

int main(int count, char** words) {
  for (const char* const path : std::span(words + 1, words + count)) {
    const std::string bytes = trawl::read_file(path);
    const std::optional<std::string> first = refusal_of(bytes), second = refusal_of(bytes);
    if (first == second) continue;
    std::cerr << path << ": first " << first.value_or("read") << ", then " << second.value_or("read") << '\n';
    return 1;
  }
  return count > 1 ? 0 : 1;
}
