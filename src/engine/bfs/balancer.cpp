#include "engine/bfs/balancer.hpp"

#include <algorithm>
#include <cmath>

#include "engine/net/collectives.hpp"

namespace trawl::engine {
namespace {

/// A look costs one reduction, and comes whenever the states have grown by this factor.
constexpr double growth_between_looks = 1.25;
/// A choice costs a sample and some milliseconds. It comes after the first of these growths if the ranks are
/// unequally loaded, and otherwise after the second.
constexpr std::uint64_t growth_before_new_choice = 2;
constexpr std::uint64_t growth_before_routine_choice = 8;
constexpr double tolerable_imbalance = 1.15;
/// What a fresh partition is expected to reach, for each doubling of the ranks.
constexpr double fresh_imbalance_per_doubling = 0.03;
/// The cost of an edge that crosses, against one that does not.
constexpr double cost_of_crossing = 1;
/// Moving a state takes about this share of the time that finding it did.
constexpr double cost_of_moving = 0.25;
/// A search is taken to go on for as long as it has run, and at least for this many times its first look.
constexpr double first_looks_to_come = 64;
constexpr std::uint64_t most_keys_weighed = 1 << 16;
constexpr std::size_t edges_per_sampled_key = 4;

}  // namespace

Balancer::Balancer(WorkerPool& workers, VisitedStates& visited, const SearchOptions& options)
    : workers_(workers),
      exchange_(workers.exchange()),
      visited_(visited),
      is_frugal_(options.store == StoreKind::compact),
      first_look_(options.first_balancing),
      next_look_(first_look_) {}

Stop Balancer::review() {
  const Levels& levels = visited_.levels();
  const int ranks = exchange_.size();
  if (ranks == 1 || visited_.packed() == nullptr || levels.states() < next_look_) return Stop::none;
  const std::uint64_t width = levels.width(levels.count() - 1);
  if (width < std::min<std::uint64_t>(sample_size_for(ranks), first_look_)) return Stop::none;
  const auto states = static_cast<double>(levels.states());
  next_look_ = static_cast<std::uint64_t>(growth_between_looks * states);

  const std::uint64_t fullest = exchange_.reduce(levels.ids(levels.count() - 1).size(), Reduce::greatest);
  const double imbalance = static_cast<double>(fullest) * ranks / static_cast<double>(width);
  const std::uint64_t growth =
      imbalance > tolerable_imbalance ? growth_before_new_choice : growth_before_routine_choice;
  if (levels.states() < growth * last_choice_) return Stop::none;
  last_choice_ = levels.states();

  const EdgeSample sample = sample_frontier();
  std::optional<KeyBuffer> mask;
  if (exchange_.rank() == 0) {
    const KeyCodec& codec = visited_.packed()->codec();
    const auto cost = [&](const KeyBuffer& bits, double its_imbalance) {
      const double crossing = share_of_crossing_edges(sample, bits, codec.words()) * (ranks - 1) / ranks;
      return its_imbalance * (1 + cost_of_crossing * crossing);
    };
    mask = choose_class_mask(sample, codec, ranks, is_frugal_);
    const double gain = 1 - cost(*mask, 1 + fresh_imbalance_per_doubling * std::log2(ranks)) /
                                cost(visited_.current().partition.classes().mask, imbalance);
    const double to_come = std::max(states, first_looks_to_come * static_cast<double>(first_look_));
    if (gain * to_come <= cost_of_moving * states) mask.reset();
  }
  broadcast(exchange_, mask, 0);
  return mask ? visited_.repartition({*mask, deal_by_load(*mask)}) : Stop::none;
}

/// Only rank 0 gets it.
EdgeSample Balancer::sample_frontier() {
  const Levels& levels = visited_.levels();
  const IdRange frontier = levels.ids(levels.count() - 1);
  const std::uint64_t stride =
      std::max<std::uint64_t>(1, levels.width(levels.count() - 1) / sample_size_for(exchange_.size()));
  std::vector<StateId> ids;
  for (StateId id = frontier.begin; id < frontier.end; id += stride) ids.push_back(id);

  const std::size_t words = visited_.packed()->words();
  EdgeSample mine{std::vector<KeyWord>(ids.size() * words)};
  PackedStore::Reader(*visited_.packed()).read(ids, mine.keys.data());
  // These states are expanded next in any case, so this covers no statement too soon.
  workers_.worker(0).key_stepper()->look_ahead(
      ids, EdgeChoice::ample, [&](KeyEdges& edges, const SourceBatch& batch, const StateId*) {
        for (std::size_t edge = 0;
             edge < edges.count && mine.flips.size() < 16 * edges_per_sampled_key * mine.keys.size(); ++edge)
          for (std::size_t w = 0; w < words; ++w)
            mine.flips.push_back(edges.target(edge)[w] ^ batch.keys[edges.sources[edge] * words + w]);
      });

  EdgeSample all;
  for (const EdgeSample& part : gather_on_first(exchange_, mine)) {
    all.keys.insert(all.keys.end(), part.keys.begin(), part.keys.end());
    const std::size_t step = words * (1 + part.flips.size() / (edges_per_sampled_key * part.keys.size() + 1));
    for (std::size_t at = 0; at < part.flips.size(); at += step)
      all.flips.insert(all.flips.end(), &part.flips[at], &part.flips[at] + words);
  }
  return all;
}

std::vector<int> Balancer::deal_by_load(const KeyBuffer& mask) {
  const Levels& levels = visited_.levels();
  const IdRange frontier = levels.ids(levels.count() - 1);
  const std::uint64_t stride = 1 + levels.width(levels.count() - 1) / (most_keys_weighed * exchange_.size());
  std::vector<std::uint64_t> loads(KeyClasses::buckets_for(exchange_.size()));
  const KeyClasses classes{mask};
  PackedStore::Reader reader(*visited_.packed());
  for (StateId id = frontier.begin; id < frontier.end; id += stride) {
    KeyBuffer key;
    reader.read_logged({id, id + 1}, key.data());
    ++loads[scale(classes.hash(key.data(), visited_.packed()->words()), loads.size())];
  }
  exchange_.all_reduce(loads, Reduce::sum);
  return deal_buckets(loads, exchange_.size());
}

}  // namespace trawl::engine
