// Stands in for libFuzzer: runs the named files once each.

#include <cstdint>
#include <span>

#include "base/files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int count, char** words) {
  for (const char* const path : std::span(words + 1, words + count)) {
    const std::string bytes = trawl::read_file(path);
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }
  return count > 1 ? 0 : 1;
}
