#pragma once

#include <cstdint>

#include "engine/common/tasks.hpp"
#include "engine/keys/key.hpp"

namespace trawl::engine {

/// Where a key was met before.
enum class Seen : std::uint8_t {
  never,
  in_finished_level,
  in_open_level,  ///< the one that is being filled
};

/// A set of keys that have left the table, and that answers at once. Its keys are in a KeyOrder.
class OldKeys {
 public:
  /// No call of look_up() has more keys.
  static constexpr std::size_t largest_batch = 1024;

  virtual ~OldKeys() = default;

  /// Adds sorted keys to the open level. Throws StoreFailure, after which it must not be used.
  virtual void add(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner) = 0;
  virtual void finish_level() = 0;
  /// Any thread may ask, while none adds.
  virtual void look_up(const KeyWord* keys, std::size_t count, std::size_t words, Seen* seen) const = 0;

  /// How many new keys it has probably taken for old ones.
  [[nodiscard]] virtual double expected_misses() const { return 0; }
};

}  // namespace trawl::engine
