// Fills a store with levels that already exist: in a checkpoint, or in another store. Each rank has some of
// the states, in order of depth, and they may belong to any rank. A store needs its states level by level,
// and there may be millions of levels, so one exchange takes many.
//
// In each step, the ranks that have got least far read on. States that arrive before their level is due wait
// with their owner. So no rank is ever more than one portion ahead, and memory stays bounded.

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/common/state_list.hpp"
#include "engine/runtime/worker_pool.hpp"

namespace trawl::engine {

struct StateAtDepth {
  std::uint64_t depth;
  StateView state;  ///< lasts until the next is asked for
};
/// Gives this rank's states, the shallowest first, and then nothing.
using LevelSource = std::function<std::optional<StateAtDepth>()>;

class LevelImport {
 public:
  enum class Progress : std::uint8_t {
    more,
    done,
    too_wide,  ///< a state does not fit into a key. Nothing is lost, and it may go on into another store.
    stopped,
  };

  /// In the end the target has `levels` finished levels. States at that depth begin the next one.
  LevelImport(WorkerPool& workers, LevelSource source, std::uint64_t levels);

  /// Collective, with the same result on all ranks.
  [[nodiscard]] Progress step(PartitionedStore& target);
  /// Why it was stopped.
  [[nodiscard]] Stop stop() const { return stop_; }
  /// Between steps, if the target is replaced by a store with another Partition.
  void route_again();

 private:
  struct DepthList {
    StateList states;
    std::vector<std::uint64_t> depths;

    void add(std::uint64_t depth, StateView state) {
      depths.push_back(depth);
      states.add(state);
    }
  };

  void read(std::size_t bytes);
  void route(const Partition& partition);
  /// Stores the waiting states up to this depth, and notes where each level ends. False without memory.
  [[nodiscard]] bool store_up_to(std::uint64_t depth, PartitionedStore& target, std::vector<StateId>& ends);

  WorkerPool& workers_;
  Exchange& exchange_;
  const LevelSource source_;
  const std::uint64_t levels_;
  std::optional<StateAtDepth> next_;
  /// The least depth of which some rank has states left to read.
  std::uint64_t open_depth_ = ~std::uint64_t{0};
  DepthList unrouted_;
  DepthList waiting_;
  Stop stop_ = Stop::none;
};

}  // namespace trawl::engine
