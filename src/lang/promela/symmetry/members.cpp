// Transpositions with one member generate all permutations of a set, so only they are proved. Each starts as
// the exchange of two frames, and is carried along the links to all else that must change places.
//
// The initial state need not be symmetric: a state is in the orbit of a reachable one exactly if the quotient
// reaches its representative. But nothing is gained from processes that differ in data which never changes,
// so those are kept apart.
#include "lang/promela/symmetry/members.hpp"

#include <algorithm>

#include "lang/promela/symmetry/normal_form.hpp"

namespace trawl::promela::symmetry {
namespace {

/// Where no two of many processes are alike, trying all pairs would take noticeable time.
constexpr std::size_t most_failed_swaps = 1000;

class SwapProver {
 public:
  SwapProver(const System& system, const Roster& roster, Typing& typing)
      : program_(system.program), roster_(roster), typing_(typing), sorts_(typing.sorts) {
    for (const auto& [field, sort] : typing.fields) link_sampled_values(field, sort);
    for (const Demand& demand : typing.demands) demands_[sorts_.find(demand.sort).node].push_back(&demand);
    for (const Link& link : typing.links)
      for (const std::size_t end : {0U, 1U})
        link_ends_[sorts_.find(link.sorts[end]).node].emplace_back(&link, end);
  }

  /// Fills in `swap`, in which each pair has the value of process `pid` first.
  std::optional<Obstacle> prove(std::int32_t pid, std::int32_t other, Swap& swap) {
    std::vector<std::pair<Sort, Swap::Pair>> pending = {{typing_.frames, {pid, other}}};
    // A line that is to blame says more than a link that cannot be followed.
    bool is_unlike = false;
    while (!pending.empty()) {
      const Sort sort = sorts_.find(pending.back().first);
      const Swap::Pair pair{pending.back().second.first - sort.offset,
                            pending.back().second.second - sort.offset};
      pending.pop_back();
      const Sort root{sort.node};
      if (const Obstacle* const frozen = sorts_.why_frozen(root)) return *frozen;
      if (swap.apply(sorts_, root, pair.first) == pair.second) continue;
      if (swap.apply(sorts_, root, pair.first) != pair.first ||
          swap.apply(sorts_, root, pair.second) != pair.second ||
          (pair.first - pair.second) % sorts_.modulus(root) == 0)
        return Obstacle();
      swap.pairs[sort.node].push_back(pair);
      for (const Demand* const demand : demands_[sort.node])
        if (!meets(*demand, pair, swap)) return demand->otherwise;
      for (const auto& [link, end] : link_ends_[sort.node])
        is_unlike = !follow(*link, end, pair, pending) || is_unlike;
    }
    if (is_unlike || !has_like_channels(swap) || !keeps_fixed_data(swap)) return Obstacle();
    for (const Mention& mention : typing_.mentions) {
      const bool is_touched = std::ranges::any_of(mention.constants, [&](const SortedConstant& constant) {
        return swap.apply(sorts_, constant.sort, constant.value) != constant.value;
      });
      if (is_touched && !survives(program_, typing_, *mention.expr, swap))
        return Obstacle{mention.place, obstacle::constant};
    }
    return std::nullopt;
  }

 private:
  /// The pair as `sort` has it, if it lies below the modulus there.
  [[nodiscard]] std::optional<Swap::Pair> as_seen_by(Sort sort, Swap::Pair pair) const {
    const std::int64_t offset = sorts_.find(sort).offset;
    pair = {pair.first + offset, pair.second + offset};
    const bool fits =
        std::min(pair.first, pair.second) >= 0 && std::max(pair.first, pair.second) < sorts_.modulus(sort);
    return fits ? std::optional(pair) : std::nullopt;
  }

  [[nodiscard]] bool meets(const Demand& demand, Swap::Pair pair, const Swap& swap) const {
    if (demand.kind == Demand::Kind::closed)
      return std::ranges::all_of(demand.numbers, [&](std::int32_t value) {
        return std::ranges::binary_search(demand.numbers, swap.apply(sorts_, demand.sort, value));
      });
    const std::optional<Swap::Pair> seen = as_seen_by(demand.sort, pair);
    if (!seen || demand.kind == Demand::Kind::stored) return seen.has_value();
    const std::int64_t modulus = sorts_.modulus(demand.sort);
    const std::int64_t bound = demand.numbers[0] & (modulus - 1);
    // An array's elements from the modulus on would have to move as well.
    return (seen->first < bound) == (seen->second < bound) &&
           (demand.kind == Demand::Kind::threshold || demand.numbers[0] <= modulus);
  }

  bool follow(const Link& link, std::size_t end, Swap::Pair pair,
              std::vector<std::pair<Sort, Swap::Pair>>& pending) const {
    const std::optional<Swap::Pair> seen = as_seen_by(link.sorts[end], pair);
    if (!seen) return false;
    const std::int64_t modulus = sorts_.modulus(link.sorts[end]);
    std::optional<std::int64_t> first;
    std::optional<std::int64_t> second;
    for (const std::array<std::int32_t, 2>& values : link.values) {
      if (values[end] < 0 || values[end] >= modulus) return false;
      if (values[end] == seen->first) first = values[1 - end];
      if (values[end] == seen->second) second = values[1 - end];
    }
    if (first && second) pending.emplace_back(link.sorts[1 - end], Swap::Pair{*first, *second});
    return first.has_value() == second.has_value();
  }

  [[nodiscard]] bool has_like_channels(const Swap& swap) const {
    const auto moved = swap.pairs.find(sorts_.find(typing_.channels).node);
    if (moved == swap.pairs.end()) return true;
    return std::ranges::all_of(moved->second, [&](Swap::Pair pair) {
      const std::optional<Swap::Pair> numbers = as_seen_by(typing_.channels, pair);
      if (!numbers || std::ssize(roster_.channels) >= sorts_.modulus(typing_.channels)) return false;
      const auto a = static_cast<std::size_t>(numbers->first - 1);
      const auto b = static_cast<std::size_t>(numbers->second - 1);
      if (std::max(a, b) >= roster_.channels.size()) return false;
      const Roster::Buffer& one = roster_.channels[a];
      const Roster::Buffer& other = roster_.channels[b];
      // Each must last as long as the other.
      const bool has_like_owner = one.owner == none
                                      ? other.owner == none
                                      : swap.apply(sorts_, typing_.frames, one.owner) == other.owner;
      const auto class_of = [&](Sort sort) { return sorts_.find(sort); };
      return has_like_owner && one.type == other.type &&
             std::ranges::equal(typing_.messages[a], typing_.messages[b], {}, class_of, class_of);
    });
  }

  [[nodiscard]] std::int32_t sampled(const Field& field, std::int64_t pid, std::uint32_t offset) const {
    const Var& var = program_.variables[field.variable];
    const std::uint32_t frame =
        var.owner == none ? 0 : roster_.processes[static_cast<std::size_t>(pid)].offset;
    return read_scalar(roster_.sample.data() + frame + var.offset + offset, field.scalar);
  }

  [[nodiscard]] bool is_in_state(const Field& field) const {
    const Var& var = program_.variables[field.variable];
    return !var.elided && !var.scratch;
  }

  /// A value that only one process or element has is taken for its index, or its channel.
  void link_sampled_values(Id id, Sort sort) {
    const Field& field = typing_.addresses.field(id);
    const Id owner = program_.variables[field.variable].owner;
    const bool varies = typing_.written_fields.contains(id);
    if (!is_in_state(field) || field.dimensions.size() != (owner == none ? 1U : 0U) ||
        (varies && (owner == none || sorts_.why_frozen(sort) != nullptr)))
      return;
    std::map<std::int32_t, std::vector<std::int32_t>> holders;
    if (owner == none) {
      typing_.addresses.for_each_element(
          id, [&](const std::vector<std::int32_t>& subscripts, std::uint32_t offset) {
            holders[sampled(field, 0, offset)].push_back(subscripts[0]);
          });
    } else {
      for (const std::int32_t pid : roster_.pids_of(owner))
        holders[sampled(field, pid, field.offset)].push_back(pid);
    }
    Link link{{owner == none ? typing_.dimensions.at(field.dimensions[0]) : typing_.frames, sort}};
    for (const auto& [value, positions] : holders)
      if (positions.size() == 1) link.values.push_back({positions[0], value});
    if (link.values.size() > 1) typing_.links.push_back(std::move(link));
  }

  [[nodiscard]] bool keeps_fixed_data(const Swap& swap) const {
    bool keeps = true;
    for (const auto& entry : typing_.fields) {
      const Field& field = typing_.addresses.field(entry.first);
      if (!is_in_state(field) || typing_.written_fields.contains(entry.first)) continue;
      const Id owner = program_.variables[field.variable].owner;
      for (const std::int32_t pid : owner == none ? std::vector{0} : roster_.pids_of(owner)) {
        typing_.addresses.for_each_element(
            entry.first, [&](const std::vector<std::int32_t>& subscripts, std::uint32_t offset) {
              std::int64_t image = field.offset;
              for (std::size_t i = 0; i < subscripts.size(); ++i)
                image += swap.apply(sorts_, typing_.dimensions.at(field.dimensions[i]), subscripts[i]) *
                         typing_.addresses.dimension(field.dimensions[i]).stride;
              const std::int32_t here = sampled(field, pid, offset);
              const std::int32_t there =
                  sampled(field, swap.apply(sorts_, typing_.frames, pid), static_cast<std::uint32_t>(image));
              keeps = keeps && (there == here || there == swap.apply(sorts_, entry.second, here));
            });
      }
    }
    return keeps;
  }

  const Program& program_;
  const Roster& roster_;
  Typing& typing_;
  const Sorts& sorts_;
  // Both by the root of a class.
  std::map<Id, std::vector<const Demand*>> demands_;
  std::map<Id, std::vector<std::pair<const Link*, std::size_t>>> link_ends_;
};

/// The values that belong to some member, as their class's root and their remainder.
class TakenValues {
 public:
  explicit TakenValues(const Sorts& sorts) : sorts_(sorts) {}

  [[nodiscard]] bool has(Sort root, std::int64_t value) const { return taken_.contains(key(root, value)); }

  /// The swaps of a set generate all its permutations only if they agree on the first member's values, and
  /// share no others.
  bool add_member(MemberSet& set, const Swap& swap) {
    std::vector<std::pair<Id, Swap::Pair>> pairs;
    for (const auto& [root, moved] : swap.pairs)
      for (const Swap::Pair& pair : moved) pairs.emplace_back(root, pair);
    std::ranges::sort(pairs);
    const bool is_first = set.roles.empty();
    if (!is_first && pairs.size() != set.roles.size()) return false;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto& [root, pair] = pairs[i];
      const bool agrees = is_first ? !has({root}, pair.first)
                                   : set.roles[i].root == root && set.roles[i].values[0] == pair.first;
      if (!agrees || has({root}, pair.second)) return false;
    }
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto& [root, pair] = pairs[i];
      if (is_first) set.roles.push_back({root, {pair.first}});
      set.roles[i].values.push_back(pair.second);
      taken_.insert({key({root}, pair.first), key({root}, pair.second)});
    }
    return true;
  }

 private:
  [[nodiscard]] std::pair<Id, std::int64_t> key(Sort root, std::int64_t value) const {
    return {root.node, value & (sorts_.modulus(root) - 1)};
  }

  const Sorts& sorts_;
  std::set<std::pair<Id, std::int64_t>> taken_;
};

}  // namespace

std::vector<std::int64_t> MemberSet::all_pids(const Typing& typing) const {
  std::vector<std::int64_t> all;
  for (const Role& role : roles)
    if (role.root == typing.frames.node) all.insert(all.end(), role.values.begin(), role.values.end());
  return all;
}

Members find_members(const System& system, const Roster& roster, Typing& typing) {
  SwapProver prover(system, roster, typing);
  TakenValues taken(typing.sorts);
  Members members;
  std::set<Id> explained;
  std::size_t failures = 0;
  for (std::int32_t pid = 0; pid < std::ssize(roster.processes); ++pid) {
    if (taken.has(typing.frames, pid)) continue;
    MemberSet set{roster.processes[static_cast<std::size_t>(pid)].proctype, {pid}};
    for (const std::int32_t other : roster.pids_of(set.proctype)) {
      if (other <= pid || taken.has(typing.frames, other) || failures > most_failed_swaps) continue;
      Swap swap;
      const std::optional<Obstacle> obstacle = prover.prove(pid, other, swap);
      if (!obstacle && taken.add_member(set, swap)) {
        set.pids.push_back(other);
        continue;
      }
      ++failures;
      if (obstacle && !obstacle->what.empty() && explained.insert(set.proctype).second)
        members.misses.push_back({pid, other, *obstacle});
    }
    if (set.pids.size() > 1) members.sets.push_back(std::move(set));
  }
  return members;
}

}  // namespace trawl::promela::symmetry
