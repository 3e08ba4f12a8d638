#pragma once

namespace trawl {

/// g++ takes a function that only prefetches for one without effect, and drops its calls. The empty statement
/// is an effect.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace trawl
