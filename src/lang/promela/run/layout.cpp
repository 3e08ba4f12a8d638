#include <algorithm>

#include "lang/promela/run/inside.hpp"
#include "lang/promela/run/system.hpp"

namespace trawl::promela {
namespace {

void number_points(System& system) {
  Layout& layout = system.layout;
  for (Id id = 0; id < system.program.points.size(); ++id) {
    Point& point = system.program.points[id];
    if (point.in_d_step() || system.program.proctypes[point.proctype].unused) continue;
    point.code = static_cast<std::uint32_t>(layout.points.size());
    layout.points.push_back(id);
  }
  const std::size_t count = layout.points.size();
  layout.code = count <= 1 << 8 ? byte_scalar : count <= 1 << 16 ? Scalar{16, false} : Scalar{};
}

void place_channels(const Program& program, std::vector<Channel>& channels, std::uint32_t& size) {
  for (Channel& channel : channels)
    channel.offset = std::exchange(size, size + program.channel_types[channel.type].size());
}

void find_heard_channels(System& system) {
  system.heard_channels.assign(system.program.proctypes.size(), {});
  for (const Step& step : system.program.steps) {
    if (step.kind != Step::Kind::receive || !system.program.may_shake_hands(step)) continue;
    auto& heard = system.heard_channels[step.proctype];
    step.channel.is_constant() ? heard.set(static_cast<std::uint8_t>(step.channel.value)) : heard.set();
  }
}

}  // namespace

void lay_out(System& system, std::span<const std::uint32_t> c_sizes) {
  Program& program = system.program;
  Layout& layout = system.layout = {};
  number_points(system);
  find_heard_channels(system);

  if (program.has_priorities) layout.priority = layout.code.bytes();
  for (Proctype& proctype : program.proctypes)
    proctype.frame_size = layout.code.bytes() + (program.has_priorities ? 1 : 0);
  std::uint32_t& globals = layout.globals_size;
  const auto place_variables = [&](bool scratch) {
    for (Var& var : program.variables) {
      std::uint32_t& size = var.owner == none ? globals : program.proctypes[var.owner].frame_size;
      if (!var.elided && var.scratch == scratch)
        var.offset = std::exchange(size, size + program.size_of(var.type));
    }
  };
  place_variables(false);
  layout.scratch_begin = globals;
  place_variables(true);
  layout.scratch_end = globals;
  place_channels(program, program.channels, globals);

  for (std::size_t id = 0; id < program.proctypes.size(); ++id) {
    Proctype& proctype = program.proctypes[id];
    place_channels(program, proctype.channels, proctype.frame_size);
    proctype.c_data_offset = proctype.frame_size;
    if (!c_sizes.empty()) proctype.frame_size += c_sizes[id];
  }
  if (program.has_last) layout.last = globals++;
  if (system.has_inner_accept) layout.passed_accept = globals++;
  if (!system.repeatable.empty()) layout.inside = std::exchange(globals, globals + sizeof(Inside));
  if (system.claim != none)
    layout.claim_frame = std::exchange(globals, globals + program.proctypes[system.claim].frame_size);
  if (program.trace != none)
    layout.trace_frame = std::exchange(globals, globals + program.proctypes[program.trace].frame_size);
  layout.c_data = globals;
  if (!c_sizes.empty()) globals += c_sizes.back();
}

}  // namespace trawl::promela
