#include "lang/promela/run/factored_system.hpp"

#include <algorithm>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/run/columns.hpp"

namespace trawl::promela {

bool can_be_factored(const System& system) {
  const Program& program = system.program;
  const bool claim_only_watches =
      system.assertion_flag == edge_flag::assertion &&
      std::ranges::none_of(program.steps, [&](const Step& step) {
        return step.proctype == system.claim &&
               (step.uses_channel() || step.spawn || step.kind == Step::Kind::set_priority);
      });
  return !program.has_c() && !system.has_inner_accept && system.layout.inside == none &&
         !system.watches_timeout && system.layout.code.bytes() <= 2 && claim_only_watches;
}

StateLayout state_layout(const System& system) {
  if (!can_be_factored(system)) return {};
  return {.shape = [&system](StateView state, std::string& shape) {
    const Layout& layout = system.layout;
    for (std::size_t frame = layout.globals_size; frame < state.size();) {
      const auto code = static_cast<std::size_t>(read_scalar(state.data() + frame, layout.code));
      const Id proctype = system.program.points[layout.points[code]].proctype;
      shape.append(reinterpret_cast<const char*>(&proctype), sizeof proctype);
      frame += system.program.proctypes[proctype].frame_size;
    }
  }};
}

FactoredStepper::Rules FactoredSystem::rules() const {
  const Ample ample = system_.request.cycles ? Ample::complete : Ample::partial;
  return {.ample = whole_.ample_ ? ample : Ample::never,
          .has_watcher = system_.claim != none,
          .keeps_order = !whole_.ample_ && system_.claim == none && !system_.request.actors,
          .ample_mark = whole_.ample_mark_,
          .watcher_control = {system_.layout.claim_frame,
                              system_.claim != none ? system_.layout.code.bytes() : 0}};
}

std::vector<FactoredStepper::Control> FactoredSystem::controls(StateView state) {
  machine_.open(state);
  std::vector<Control> controls;
  for (std::uint32_t pid = 0; pid < machine_.processes(); ++pid)
    controls.push_back({machine_.frame(pid), system_.layout.code.bytes()});
  return controls;
}

const std::vector<std::uint32_t>& FactoredSystem::part_bounds(StateView state, std::uint32_t pid) {
  machine_.open(state);
  std::vector<std::uint32_t>& bounds = part_bounds_[machine_.point_id(pid)];
  if (!bounds.empty()) return bounds;
  const std::vector<Option>& options = machine_.point(pid).options;
  auto position = static_cast<std::uint32_t>(options.size());
  bounds.push_back(position);
  // The first option on which those from `position` on depend. All options of a D_proctype are compared.
  std::uint32_t needed = machine_.proctype(pid).deterministic ? 0 : position;
  while (position-- > 0) {
    const Option& option = options[position];
    needed = std::min({needed, position, option.outranked_by > 0 ? 0 : option.group_start});
    if (needed == position) bounds.push_back(position);
  }
  std::ranges::reverse(bounds);
  return bounds;
}

std::uint32_t FactoredSystem::parts(StateView state, std::uint32_t pid) {
  const auto parts = static_cast<std::uint32_t>(part_bounds(state, pid).size() - 1);
  return never_moves_alone(system_.program, machine_.point(pid)) ? 0 : parts;
}

std::optional<ColumnProgram> FactoredSystem::as_columns(StateView state, std::uint32_t pid,
                                                        std::uint32_t part) {
  const std::vector<std::uint32_t>& bounds = part_bounds(state, pid);
  return steps_as_columns(system_, machine_, pid, {bounds[part], bounds[part + 1]});
}

void FactoredSystem::record_into(TouchedBytes* touched) {
  machine_.touched = touched;
  if (whole_.ample_) whole_.ample_->record_into(touched);
}

void FactoredSystem::steps(StateView state, std::uint32_t pid, std::optional<Parts> parts, Successors& out) {
  Selection selection{.only = pid};
  if (parts) {
    const std::vector<std::uint32_t>& bounds = part_bounds(state, pid);
    if (parts->end - parts->begin + 1 < bounds.size())
      selection.options = {bounds[parts->begin], bounds[parts->end]};
  }
  whole_.expand_selected(state, selection, out);
  // Ways round a cycle that differ only in their events come after the edges of all processes.
  if (system_.observes() && whole_.interpreter_.met_cycle()) out.add({}).flags = edge_flag::error;
}

bool FactoredSystem::may_step(StateView state, std::uint32_t pid, std::uint32_t part) {
  const std::vector<std::uint32_t>& bounds = part_bounds(state, pid);
  moves_.clear();
  machine_.add_moves(pid, moves_, {bounds[part], bounds[part + 1]});
  return !moves_.empty();
}

Expansion FactoredSystem::ending(StateView state, Successors& out) {
  if (system_.has_timeout && whole_.expand_selected(state, {.timeout = true}, out))
    return Expansion::complete;
  if (system_.claim != none) {
    out.add(state).flags = edge_flag::stutter;
    return Expansion::complete;
  }
  machine_.open(state);
  return machine_.all_may_stop() ? Expansion::proper_end : Expansion::deadlock;
}

void FactoredSystem::watcher_moves(StateView state, Successors& out) {
  claim_moves_.clear();
  whole_.expand_selected(state, {.only = claim_pid}, claim_moves_);
  for (const Edge& move : claim_moves_.edges()) {
    Edge& edge = out.add(claim_moves_.target(move));
    edge.flags = whole_.claim_failure(move, claim_moves_.target(move));
    edge.marks = whole_.claim_marks(state);
  }
}

}  // namespace trawl::promela
