#pragma once

#include <array>
#include <vector>

#include "engine/runtime/round.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// A ByteExpander hands over its edges when it has this many.
inline constexpr std::size_t edges_per_flush = 256;

/// The edges of some states, in their order. The last state may have more to come.
struct FreshEdges {
  const Successors& buffer;
  const std::uint32_t* origins;  ///< by edge: the index of its source in `ids` and `states`
  const std::uint64_t* hashes;   ///< by edge: as Candidate::hash
  const StateId* ids;
  std::span<const StateView> states;
  std::uint32_t unfinished;      ///< the index of the source that was expanded last
  std::uint64_t sources_before;  ///< all that the thread has expanded before those in `ids`
};

/// Targets on their way to their owners, each with a payload or null.
struct TargetBatch {
  std::array<Candidate, edges_per_flush> states;
  std::array<const std::byte*, edges_per_flush> payloads;
  std::size_t payload_size = 0;
  std::size_t count = 0;
};

/// What a round does with edges: first on the rank of their source, and then on that of their target.
class EdgeSink {
 public:
  virtual ~EdgeSink() = default;
  virtual void depart(const FreshEdges& edges, TargetBatch& out) = 0;
  virtual void arrive(const TargetBatch& targets, int from) = 0;
};

/// Counts edges, and stores their targets.
class StoringSink final : public EdgeSink {
 public:
  StoringSink(WorkerContext& context, Store::Handle& store) : context_(context), store_(store) {}

  void depart(const FreshEdges& edges, TargetBatch& out) override;
  void arrive(const TargetBatch& targets, int from) override;

 private:
  WorkerContext& context_;
  Store::Handle& store_;
  std::array<StateId, edges_per_flush> sources_;
};

/// Shows edges to a Pass.
class PassSink final : public EdgeSink {
 public:
  PassSink(WorkerContext& context, Store::Handle& store) : context_(context), store_(store) {}

  void depart(const FreshEdges& edges, TargetBatch& out) override;
  void arrive(const TargetBatch& targets, int from) override;

 private:
  WorkerContext& context_;
  Store::Handle& store_;
  std::vector<std::uint64_t> payload_words_;
  std::uint64_t last_source_ = ~std::uint64_t{0};
  std::uint32_t choice_ = 0;
};

}  // namespace trawl::engine
