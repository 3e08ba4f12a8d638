#pragma once

namespace trawl::engine {

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten]] void with_recent_instructions(Body body) {
  body();
}
#endif

template <class Body>
[[gnu::flatten, gnu::noinline]] void with_oldest_instructions(Body body) {
  body();
}

/// Compiles a hot loop twice, and runs the version that suits the processor. Shifts by a variable and counts
/// of bits each take several instructions on the oldest.
template <class Body>
void with_best_instructions(Body body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("bmi2") && __builtin_cpu_supports("avx2")) return with_recent_instructions(body);
#endif
  with_oldest_instructions(body);
}

}  // namespace trawl::engine
