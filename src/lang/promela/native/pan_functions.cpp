#include "lang/promela/native/pan_functions.hpp"

#include <array>

namespace trawl::promela {
namespace {

struct PanFunction {
  std::string_view name;
  std::string_view code;
};

/// A mutex is 1 while it is held. A condition variable has bit 0 for a pending signal, and bit pid + 1 for
/// each process that waits. The models that Modex writes keep both in their state, so this encoding is pan's.
constexpr std::array functions = std::to_array<PanFunction>({
    {"uerror", "static void uerror(const char *text) { tw_report(text); }"},
    {"Uerror", "static void Uerror(const char *text) { tw_report(text); }"},
    {"spin_mutex_init", R"(static void spin_mutex_init(void *mutex, void *attributes) {
  if (attributes) tw_report("a mutex or condition variable cannot have attributes");
  *(int *)mutex = 0;
})"},
    {"spin_mutex_free", "static int spin_mutex_free(void *mutex) { return !*(int *)mutex; }"},
    {"spin_mutex_lock", "static int spin_mutex_lock(void *mutex) { return *(int *)mutex = 1; }"},
    {"spin_mutex_unlock", "static void spin_mutex_unlock(void *mutex) { *(int *)mutex = 0; }"},
    {"spin_mutex_destroy", "static void spin_mutex_destroy(void *mutex) { *(int *)mutex = 0; }"},
    {"spin_cond_signal", R"(static void spin_cond_signal(void *condition) {
  unsigned *bits = condition;
  *bits |= *bits > 1;
})"},
    {"spin_cond_wait", R"(static int spin_cond_wait(void *condition, void *mutex) {
  if (*_this > 30) tw_report("only the pids up to 30 can wait for a condition variable");
  unsigned *bits = condition, own = 2u << *_this;
  int wakes = (*bits & ~own) == 1;
  if (wakes) *bits = 0;
  else if (*bits % 2 == 0) *bits |= own;
  if (!wakes) *(int *)mutex = 0;
  return wakes;
})"},
    {"spin_malloc", R"(#ifdef SPIN_HEAP
static void *spin_malloc(int size) {
  if (size < 0 || (size_t)now.spin_heap_n + size >= sizeof now.spin_heap) tw_report("spin_heap is full");
  now.spin_heap_n += size;
  return now.spin_heap + now.spin_heap_n - size;
}
#endif)"},
    {"spin_free", "#ifdef SPIN_HEAP\nstatic void spin_free(void *block) {}\n#endif"},
});

}  // namespace

std::string pan_functions(const std::function<bool(std::string_view name)>& is_mentioned) {
  std::string code;
  for (const PanFunction& function : functions)
    if (is_mentioned(function.name)) code.append(function.code).append(1, '\n');
  return code;
}

}  // namespace trawl::promela
