// A depth-first path wanders. From each of its states in turn, a small breadth-first search looks for the
// best short cut: to a later state of the path, or to the fault itself.

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "engine/common/hash.hpp"
#include "engine/common/state_list.hpp"
#include "engine/probe/scout.hpp"

namespace trawl::engine {
namespace {

class Shortener {
 public:
  Shortener(Scanner& scanner, const ProbeHit& hit)
      : scanner_(scanner), fault_(hit.fault), steps_(hit.path.choices) {
    scanner_.initial_edges([&](std::uint32_t choice, const Edge& /*edge*/, StateView target) {
      if (choice == hit.path.initial) here_.assign(target.begin(), target.end());
    });
    State state = here_;
    const std::size_t states = steps_.size() + (fault_ == Fault::deadlock ? 1 : 0);
    for (std::size_t i = 0; i < states; ++i) {
      stations_.push_back({XXH3_128bits(state.data(), state.size()), i});
      if (i + 1 < states) state = successor(state, steps_[i]);
    }
    std::ranges::sort(stations_, before);
  }

  std::vector<std::uint32_t> run() {
    std::vector<std::uint32_t> choices;
    for (std::size_t position = 0; position < steps_.size();) {
      const std::uint64_t share = 8 * effort_left_ / (steps_.size() - position + 16);
      const Cut cut = best_cut(position, std::min(share, most_effort_per_search));
      const std::size_t first = choices.size();
      choices.push_back(cut.choice);
      for (std::size_t node = cut.from; node != 0; node = links_[node].parent)
        choices.push_back(links_[node].choice);
      std::reverse(choices.begin() + static_cast<std::ptrdiff_t>(first), choices.end());
      position = cut.position;
      if (position < steps_.size()) here_ = successor(nodes_[cut.from], cut.choice);
    }
    return choices;
  }

 private:
  static constexpr std::uint64_t most_effort_per_search = 1 << 14;
  static constexpr std::size_t most_node_bytes = 1 << 20;

  /// 128 bits stand for the state. Should two ever collide, the replay of the trace would refuse it.
  struct Station {
    XXH128_hash_t hash;
    std::size_t position;
  };
  static bool before(const Station& a, const Station& b) {
    return std::tie(a.hash.high64, a.hash.low64) < std::tie(b.hash.high64, b.hash.low64);
  }
  struct Link {
    std::size_t parent;
    std::uint32_t choice;
    std::size_t distance;
  };
  /// An edge from a node of the small search, and the position on the path that it leads to.
  struct Cut {
    std::size_t from;
    std::uint32_t choice;
    std::size_t position;
    std::size_t saving;
  };

  State successor(StateView state, std::uint32_t wanted) {
    State next;
    scanner_.all_edges(state, [&](std::uint32_t choice, const Edge& /*edge*/, StateView target) {
      if (choice == wanted) next.assign(target.begin(), target.end());
    });
    return next;
  }

  Cut best_cut(std::size_t position, std::uint64_t effort) {
    Cut best{0, steps_[position], position + 1, 0};
    const auto offer = [&](std::size_t from, std::uint32_t choice, std::size_t reached) {
      const std::size_t even = position + links_[from].distance + 1;
      if (reached > even + best.saving) best = {from, choice, reached, reached - even};
    };
    nodes_.truncate(0);
    nodes_.add(here_);
    links_.assign(1, {0, 0, 0});
    std::unordered_set<std::uint64_t> seen;
    std::uint64_t spent = 0;
    State state;
    for (std::size_t node = 0; node < nodes_.size() && spent <= effort; ++node) {
      state.assign(nodes_[node].begin(), nodes_[node].end());
      const Expansion expansion =
          scanner_.all_edges(state, [&](std::uint32_t choice, const Edge& edge, StateView target) {
            ++spent;
            if ((faults_in(edge.flags) & fault_bit(fault_)) != 0) offer(node, choice, steps_.size());
            if (!edge.has_target()) return;
            const Station key{XXH3_128bits(target.data(), target.size()), 0};
            const auto station = std::ranges::lower_bound(stations_, key, before);
            if (station != stations_.end() && !before(key, *station)) offer(node, choice, station->position);
            if (spent > effort || nodes_.bytes() > most_node_bytes || !seen.insert(key.hash.low64).second)
              return;
            nodes_.add(target);
            links_.push_back({node, choice, links_[node].distance + 1});
          });
      if (expansion == Expansion::deadlock && fault_ == Fault::deadlock && node != 0) {
        offer(links_[node].parent, links_[node].choice, steps_.size());
      }
    }
    effort_left_ -= std::min(effort_left_, spent);
    return best;
  }

  Scanner& scanner_;
  const Fault fault_;
  const std::vector<std::uint32_t>& steps_;
  std::vector<Station> stations_;
  std::uint64_t effort_left_ = 1 << 18;
  State here_;
  StateList nodes_;
  std::vector<Link> links_;
};

}  // namespace

Path shorten(Scanner& scanner, const ProbeHit& hit) {
  if (hit.path.choices.empty()) return hit.path;
  return {.initial = hit.path.initial, .choices = Shortener(scanner, hit).run()};
}

}  // namespace trawl::engine
