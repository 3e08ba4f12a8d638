// Statement merging. A step that touches only its process's own variables commutes with everything. Where it
// is the only way on, taking it at once loses no behaviour that a property can see (Nalumasu and
// Gopalakrishnan 2002).
#include <algorithm>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/reduce/allowance.hpp"
#include "lang/promela/reduce/footprint.hpp"
#include "lang/promela/reduce/passes.hpp"

namespace trawl::promela {
namespace {

bool is_fallible(const Step& step) { return step.kind == Step::Kind::assertion || can_fail(step); }

class Merger {
 public:
  explicit Merger(System& system)
      : program_(system.program),
        footprints_(find_footprints(system)),
        entered_freely_(program_.points.size()),
        sure_(program_.points.size()),
        seen_from_(program_.points.size(), none),
        allowance_(program_) {
    for (const Step& step : program_.steps)
      if (step.target != none && step.then == Step::Then::anyone) entered_freely_[step.target] = true;
  }

  void merge() {
    find_sure_points();
    // Every loop keeps a point at which the state is stored. It is not a sure one, since a step leads there
    // freely.
    Graph chains(sure_.size());
    for (Id id = 0; id < chains.size(); ++id)
      if (!sure_[id] && is_mergeable(id)) chains[id] = exits_of(id);
    const std::vector<bool> breakers = cycle_breakers(chains);
    for (Id id = 0; id < chains.size(); ++id)
      program_.points[id].transient = sure_[id] || (!chains[id].empty() && !breakers[id]);
  }

 private:
  /// A point is tried when all that its steps go on to is sure.
  void find_sure_points() {
    Graph sources(sure_.size());
    std::vector<std::uint32_t> unsure_targets(sure_.size());
    std::vector<Id> ready;
    for (Id id = 0; id < sure_.size(); ++id) {
      for (const Option& option : program_.points[id].options) {
        const Step& step = program_.steps[option.step];
        if (step.then == Step::Then::anyone) continue;
        sources[step.target].push_back(id);
        ++unsure_targets[id];
      }
      if (unsure_targets[id] == 0) ready.push_back(id);
    }
    while (!ready.empty()) {
      const Id id = ready.back();
      ready.pop_back();
      if (!is_sure(id)) continue;
      sure_[id] = true;
      for (const Id source : sources[id])
        if (--unsure_targets[source] == 0) ready.push_back(source);
    }
  }

  /// A step is either taken whole or left, and one that keeps control must get to the end of its block.
  [[nodiscard]] bool is_mergeable(Id id) const {
    const Point& point = program_.points[id];
    std::size_t always_open = 0;
    for (std::uint32_t i = 0; i < point.options.size(); ++i) {
      const Option& option = point.options[i];
      const Step& step = program_.steps[option.step];
      if (!footprints_.steps[option.step].is_local || (step.stores.size() > 1 && is_fallible(step)) ||
          (step.then != Step::Then::anyone && !sure_[step.target]))
        return false;
      if (!may_block(step) && option.outranked_by == 0 && option.group_start == i) ++always_open;
    }
    const Proctype& owner = program_.proctypes[point.proctype];
    return !point.options.empty() && always_open <= 1 && owner.kind == Proctype::Kind::process &&
           owner.provided.is_true();
  }

  /// Inside an atomic or d_step, with exactly one way on in every state.
  [[nodiscard]] bool is_sure(Id id) const {
    const std::vector<Option>& options = program_.points[id].options;
    if (entered_freely_[id] || !is_mergeable(id) || may_block(program_.steps[options.back().step]))
      return false;
    for (std::uint32_t i = 0; i < options.size(); ++i)
      if (is_fallible(program_.steps[options[i].step]) ||
          (options[i].outranked_by != i && options[i].group_start != 0))
        return false;
    return true;
  }

  /// The first points after `start` that are not sure; none if there is no time to find them.
  [[nodiscard]] std::vector<Id> exits_of(Id start) {
    std::vector<Id> exits;
    std::vector<Id> inside = {start};
    allowance_.begin_walk();
    for (std::size_t i = 0; i < inside.size(); ++i) {
      if (!allowance_.covers(program_.points[inside[i]])) return {};
      for (const Option& option : program_.points[inside[i]].options) {
        const Id target = program_.steps[option.step].target;
        if (std::exchange(seen_from_[target], start) != start)
          (sure_[target] ? inside : exits).push_back(target);
      }
    }
    return exits;
  }

  Program& program_;
  Footprints footprints_;
  std::vector<bool> entered_freely_;
  std::vector<bool> sure_;
  std::vector<Id> seen_from_;
  Allowance allowance_;
};

}  // namespace

void merge_local_steps(System& system) { Merger(system).merge(); }

}  // namespace trawl::promela
