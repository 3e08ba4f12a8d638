#include "lang/tropos/ground/creations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace trawl::tropos {

std::vector<std::int64_t> Creations::most_made(ClassId id, std::optional<ClassId> paid_by) const {
  const auto& makers = makers_.at(id);
  std::vector<std::int64_t> most(process_.points.size(), INT32_MIN);
  most.front() = 0;
  for (bool changed = true; std::exchange(changed, false);)
    for (const Process::Move& move : process_.moves) {
      if (most[move.from] == INT32_MIN) continue;
      const auto maker = makers.find(&move);
      const auto taken = takers_.find(&move);
      const std::int64_t gain = (maker != makers.end() ? maker->second.count : 0) -
                                (taken != takers_.end() && taken->second == paid_by ? 1 : 0);
      // What has come to the cap may really be any higher, so it stays there.
      const std::int64_t cap = std::ssize(world_.instances[id]) + 1;
      const std::int64_t made = most[move.from] == cap ? cap : std::min(most[move.from] + gain, cap);
      changed = changed || made > most[move.to];
      most[move.to] = std::max(most[move.to], made);
    }
  return most;
}

std::int64_t Creations::most_made_by_all(ClassId id) const {
  const std::int64_t copies = std::ssize(world_.instances[task_]);
  std::int64_t most = std::ssize(world_.instances[id]) + 1;
  for (const auto& [move, paid_by] : takers_)
    most = std::min(
        most, copies * std::ranges::max(most_made(id, paid_by)) + std::ssize(world_.instances[paid_by]));
  return most;
}

std::vector<Creation> Creations::list() {
  std::vector<Creation> found;
  for (const auto& [id, makers] : makers_) {
    const std::vector<Instance>& all = world_.instances[id];
    const std::vector<std::int64_t> most = most_made(id, {});
    const std::int64_t by_others = (std::ssize(world_.instances[task_]) - 1) * std::ranges::max(most);
    const std::int64_t by_all = most_made_by_all(id);
    for (const auto& [move, maker] : makers) {
      std::vector<Node> due;
      for (const Node step : maker.steps) due.push_back(due_.at(step));
      const Node is_full = maker.count > std::ssize(all) ? Terms::yes : (all.end() - maker.count)->exists;
      const std::int64_t reach = std::min(by_others + most[move->from] + maker.count, by_all);
      for (std::size_t slot = 0; std::cmp_less(slot, reach); ++slot) {
        const Node goal =
            slot < all.size()
                ? world_.terms.all({world_.terms.any(maker.steps), world_.terms.rises(all[slot].exists)})
                : world_.terms.all({world_.terms.any(due), is_full});
        const std::string name = fmt::format("process.bound.{}", move->place.line);
        found.push_back({id, slot, {Question::Kind::creation, name, move->text, move->place, goal}});
      }
    }
  }
  return found;
}

}  // namespace trawl::tropos
