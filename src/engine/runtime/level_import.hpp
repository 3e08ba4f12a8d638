// Fills a store with levels that already exist: in a checkpoint, or in another store. Each rank has some of
// the states, in order of depth, and they may belong to any rank. A store needs its states level by level,
// and there may be millions of levels, so one exchange takes many.
//
// In each step, the ranks that have got least far read on. States that arrive before their level is due wait
// with their owner. So no rank is ever more than one portion ahead, and memory stays bounded.

#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/runtime/worker_pool.hpp"

namespace trawl::engine {

/// The states that a LevelImport moves, in one form or another.
class ImportedStates {
 public:
  static constexpr std::uint64_t no_depth = ~std::uint64_t{0};

  virtual ~ImportedStates() = default;

  /// Of the first state that this rank has not read yet, or no_depth.
  [[nodiscard]] virtual std::uint64_t next_depth() const = 0;
  virtual void read(std::size_t bytes) = 0;
  /// Adds the values that the codec lacks for what was read.
  virtual void note_unknown(const KeyCodec& codec, UnknownValues& unknown) const = 0;
  /// Collective. Takes what was read to its owners, where it waits.
  virtual void route(const PartitionedStore& target) = 0;
  [[nodiscard]] virtual std::uint64_t waiting() const = 0;
  /// Stores those that wait at this depth, which is the least. False without memory.
  [[nodiscard]] virtual bool store(std::uint64_t depth, PartitionedStore& target) = 0;
  /// Between steps, if the target is replaced by a store with another Partition.
  virtual void route_again() = 0;
};

struct StateAtDepth {
  std::uint64_t depth;
  StateView state;
};
struct KeysAtDepth {
  std::uint64_t depth;
  std::span<const KeyWord> keys;
};

/// `next` gives this rank's states, the shallowest first, and then nothing. Each lasts until the next call.
[[nodiscard]] std::unique_ptr<ImportedStates> imported_bytes(
    WorkerPool& workers, std::function<std::optional<StateAtDepth>()> next);
/// Likewise, but far quicker. The target must be a PackedStore in which they mean the same, with as many
/// words.
[[nodiscard]] std::unique_ptr<ImportedStates> imported_keys(WorkerPool& workers, std::size_t words,
                                                            std::function<std::optional<KeysAtDepth>()> next);

class LevelImport {
 public:
  enum class Progress : std::uint8_t {
    more,
    done,
    too_wide,  ///< a state does not fit into a key. Nothing is lost, and it may go on into another store.
    stopped,
  };

  /// In the end the target has `levels` finished levels. States at that depth begin the next one.
  LevelImport(WorkerPool& workers, ImportedStates& states, std::uint64_t levels)
      : workers_(workers), states_(states), levels_(levels) {}

  /// Collective, with the same result on all ranks.
  [[nodiscard]] Progress step(PartitionedStore& target);
  /// Why it was stopped.
  [[nodiscard]] Stop stop() const { return stop_; }

 private:
  WorkerPool& workers_;
  ImportedStates& states_;
  const std::uint64_t levels_;
  /// The least depth of which some rank has states left to read.
  std::uint64_t open_depth_ = ImportedStates::no_depth;
  std::uint64_t portion_ = 0;  ///< in bytes
  Stop stop_ = Stop::none;
};

}  // namespace trawl::engine
