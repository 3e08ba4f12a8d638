// Couvreur's check (1999): a stack of the components that the path runs through, each with the sets seen
// inside it. An edge back into one merges all above it. So a cycle is noticed as soon as its edges have been
// seen, with any number of sets and no second search. With Streett pairs it sees only the components that are
// accepting as a whole, at some time in their growth.
//
// States off the path are known by their hashes only. A collision can make the scout miss a cycle, but cannot
// make it report a false one, since the lasso is walked and closed with real states.

#include "engine/cycles/cycle_scout.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <vector>

#include "engine/common/hash.hpp"
#include "model/full_expansion.hpp"

namespace trawl::engine {
namespace {

constexpr std::size_t most_scouted_states = std::size_t{1} << 16;
constexpr std::size_t most_path_bytes = std::size_t{3} << 20;

class CycleScout {
 public:
  CycleScout(Stepper& stepper, Acceptance acceptance, std::uint64_t seed)
      : stepper_(stepper), acceptance_(acceptance), seed_(seed), slots_(2 * most_scouted_states) {}

  std::optional<Path> run(std::uint64_t budget) {
    for (std::uint64_t spent = 0;
         spent < budget && count_ < most_scouted_states && bytes_.size() < most_path_bytes;) {
      // The top state is expanded again after each child, so that the path need not hold successors.
      expand(path_.empty() ? std::nullopt : std::optional(top_state()));
      spent += edges_.size() + 1;
      const Edge* best = nullptr;
      std::uint64_t best_merit = 0;
      for (const Edge& edge : edges_.edges()) {
        if ((edge.flags & edge_flag::violation) != 0) return way_to_violation();
        if (!edge.has_target()) continue;
        const Slot& slot = slot_of(edges_.target(edge));
        if (slot.number == 0) {
          if (const std::uint64_t value = merit(edge, slot.hash); best == nullptr || value > best_merit) {
            best = &edge;
            best_merit = value;
          }
        } else if (!finished_[slot.number] && merge(slot.number, edge.marks)) {
          return lasso();
        }
      }
      if (best != nullptr) {
        enter(*best);
      } else if (path_.empty()) {
        break;
      } else {
        leave();
      }
    }
    return std::nullopt;
  }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    std::uint32_t number = 0;  ///< in the order of discovery, from 1; 0 for a free slot
  };
  struct Frame {
    std::uint32_t number;
    std::uint32_t offset;  ///< of its state in bytes_
  };
  /// The first state of a component on the path.
  struct Root {
    std::uint32_t number;
    std::uint64_t entry_marks;
    std::uint64_t inner_marks;
  };
  /// A shortest way through scouted states. Its first choice is an initial edge if it has no start.
  struct Walk {
    std::vector<std::uint32_t> choices;
    std::uint64_t marks = 0;
    State end;
  };

  [[nodiscard]] StateView top_state() const {
    return StateView(bytes_).subspan(path_.back().offset,
                                     bytes_.size() - Successors::slack - path_.back().offset);
  }

  void expand(std::optional<StateView> state) {
    edges_.clear();
    if (!state) {
      stepper_.initial_states(edges_);
    } else {
      expand_fully(stepper_, *state, edges_);
    }
  }

  /// The state's slot, or the free one that it would take.
  Slot& slot_of(StateView state) {
    const std::uint64_t hash = StateHasher()(state);
    for (std::uint64_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == 0) slot.hash = hash;
      if (slot.hash == hash) return slot;
    }
  }

  /// Accepting components come first, and then sets that the path has not met lately, which lets every
  /// process move in turn. Half of the scouts then mostly take the first or the last edge, which finds the
  /// cycles of a few processes while the others rest. The others leave it to chance.
  std::uint64_t merit(const Edge& edge, std::uint64_t hash) {
    const std::uint64_t style = seed_ % 4;
    const bool promising = stepper_.may_recur(edges_.target(edge));
    const bool fresh =
        style != 3 && (edge.marks & acceptance_.owed(recent_marks_ | edge.marks) & ~recent_marks_) != 0;
    const auto index = static_cast<std::uint64_t>(&edge - edges_.edges().data());
    const bool in_order = style < 2 && mix(count_, seed_) >> 58 != 0;
    const std::uint64_t rest = !in_order ? mix(hash, seed_) >> 2 : style == 0 ? index : edges_.size() - index;
    return std::uint64_t{promising} << 63 | std::uint64_t{fresh} << 62 | rest;
  }

  void enter(const Edge& edge) {
    const StateView state = edges_.target(edge);
    slot_of(state).number = ++count_;
    finished_.push_back(false);
    open_.push_back(count_);
    roots_.push_back({count_, edge.marks, 0});
    const std::size_t offset = bytes_.size() - Successors::slack;
    path_.push_back({count_, static_cast<std::uint32_t>(offset)});
    bytes_.insert(bytes_.begin() + static_cast<std::ptrdiff_t>(offset), state.begin(), state.end());
    recent_marks_ |= edge.marks;
    if (acceptance_.missing(recent_marks_) == 0) recent_marks_ = 0;
  }

  void leave() {
    const Frame frame = path_.back();
    path_.pop_back();
    bytes_.resize(frame.offset + Successors::slack);
    if (roots_.back().number != frame.number) return;
    roots_.pop_back();
    for (; !open_.empty() && open_.back() >= frame.number; open_.pop_back()) finished_[open_.back()] = true;
  }

  /// True if the component now has all that it owes.
  bool merge(std::uint32_t target, std::uint64_t marks) {
    for (; roots_.back().number > target; roots_.pop_back()) {
      marks |= roots_.back().entry_marks | roots_.back().inner_marks;
    }
    return acceptance_.missing(roots_.back().inner_marks |= marks) == 0;
  }

  [[nodiscard]] bool in_top_component(std::uint32_t number) const {
    return number >= roots_.back().number && !finished_[number];
  }

  /// Breadth first through the states whose numbers are `allowed`, to an edge that `arrives`.
  template <class Allowed, class Arrives>
  std::optional<Walk> walk(std::optional<State> start, const Allowed& allowed, const Arrives& arrives) {
    struct Link {
      std::uint32_t parent = 0;
      std::uint32_t choice = 0;
      std::uint64_t marks = 0;
      bool met = false;
    };
    std::vector<Link> links(count_ + 1);
    std::deque<std::pair<std::uint32_t, std::optional<State>>> pending;
    for (pending.emplace_back(0, std::move(start)); !pending.empty(); pending.pop_front()) {
      const std::uint32_t from = pending.front().first;
      expand(pending.front().second);
      for (std::uint32_t choice = 0; choice < edges_.size(); ++choice) {
        const Edge& edge = edges_.edges()[choice];
        const StateView target = edges_.target(edge);
        const std::uint32_t number = edge.has_target() ? slot_of(target).number : 0;
        if (arrives(edge, number)) {
          Walk found{{choice}, edge.marks, {target.begin(), target.end()}};
          for (std::uint32_t at = from; at != 0; at = links[at].parent) {
            found.choices.push_back(links[at].choice);
            found.marks |= links[at].marks;
          }
          std::ranges::reverse(found.choices);
          return found;
        }
        if (number == 0 || links[number].met || !allowed(number)) continue;
        links[number] = {from, choice, edge.marks, true};
        pending.emplace_back(number, State(target.begin(), target.end()));
      }
    }
    return std::nullopt;
  }

  static Path path_of(const Walk& walk) {
    return {walk.choices.front(), {walk.choices.begin() + 1, walk.choices.end()}};
  }
  static bool anywhere(std::uint32_t /*number*/) { return true; }

  std::optional<Path> way_to_violation() {
    const std::optional<Walk> found = walk(std::nullopt, anywhere, [](const Edge& edge, std::uint32_t) {
      return (edge.flags & edge_flag::violation) != 0;
    });
    return found ? std::optional(path_of(*found)) : std::nullopt;
  }

  std::optional<Path> lasso() {
    const auto inside = [&](std::uint32_t number) { return in_top_component(number); };
    std::optional<Walk> leg =
        walk(std::nullopt, anywhere, [&](const Edge&, std::uint32_t number) { return inside(number); });
    if (!leg) return std::nullopt;
    Path path = path_of(*leg);
    path.loop = static_cast<std::uint32_t>(path.choices.size());
    const State start = leg->end;
    for (std::uint64_t missing = acceptance_.owed(roots_.back().inner_marks);
         missing != 0 || leg->end != start; missing &= ~leg->marks) {
      leg = walk(leg->end, inside, [&](const Edge& edge, std::uint32_t number) {
        return inside(number) &&
               (missing != 0 ? (edge.marks & missing) != 0 : std::ranges::equal(edges_.target(edge), start));
      });
      if (!leg) return std::nullopt;
      path.choices.insert(path.choices.end(), leg->choices.begin(), leg->choices.end());
    }
    return path;
  }

  Stepper& stepper_;
  Acceptance acceptance_;
  std::uint64_t seed_;
  Successors edges_;
  std::vector<Slot> slots_;
  std::uint32_t count_ = 0;
  std::vector<bool> finished_{true};  ///< by number: its component has been left for good
  std::vector<std::uint32_t> open_;   ///< the others
  std::vector<Frame> path_;
  /// The states of the path, and then the slack that a Stepper may read.
  State bytes_ = State(Successors::slack);
  std::vector<Root> roots_;
  std::uint64_t recent_marks_ = 0;
};

}  // namespace

std::optional<Path> scout_for_cycle(Stepper& stepper, Acceptance acceptance, std::uint64_t seed,
                                    std::uint64_t edges) {
  return CycleScout(stepper, acceptance, seed).run(edges);
}

}  // namespace trawl::engine
