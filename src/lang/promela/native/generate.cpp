#include "lang/promela/native/generate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/native/c_expressions.hpp"
#include "lang/promela/native/c_functions.hpp"
#include "lang/promela/native/c_interface.hpp"
#include "lang/promela/native/prelude.hpp"

namespace trawl::promela {
namespace {

/// Beside the bits of `mark`, in tw_Detail::marks.
constexpr unsigned may_not_stop = 0x100;
constexpr unsigned vanishes = 0x200;
/// In tw_Field::bits, for a signed field of 16.
constexpr unsigned short_bits = 48;

/// About three seconds of compiling.
constexpr std::size_t most_steps_of_small_system = 600;

class FileWriter {
 public:
  explicit FileWriter(const System& system)
      : system_(system),
        program_(system.program),
        functions_(system),
        interpreted_(points_leading_to(program_, [&](const Step& step) { return needs_interpreter(step); })) {
    const std::vector<bool> resting = resting_points(program_);
    for (Id id = 0; id < resting.size(); ++id) interpreted_[id] = interpreted_[id] || !resting[id];
  }

  /// Leaves all but the first few of the points to the interpreter. Returns a definition of `trawl_points`.
  std::string take_only(std::span<const Id> points, std::size_t fewest, std::size_t bytes) {
    std::vector<bool> taken(program_.points.size());
    std::string list;
    std::size_t count = 0;
    for (const Id id : points) {
      if (count >= fewest && definitions_.size() >= bytes) break;
      if (taken[id]) continue;
      taken[id] = true;
      list += fmt::format(", {}", id);
      ++count;
      expander_of(id);
      definitions_ += functions_.definitions();
    }
    for (Id id = 0; id < taken.size(); ++id) interpreted_[id] = interpreted_[id] || !taken[id];
    return fmt::format("const unsigned trawl_points[] = {{{}{}}};\n", count, list);
  }

  std::string write() {
    const std::string tables = channel_tables() + point_tables();
    definitions_ += functions_.definitions();
    return fmt::format("{}{}{}{}{}{}{}{}{}{}", prelude_macros, c_interface::text, prelude_types, constants(),
                       functions_.declarations(), tables, prelude_helpers, definitions_,
                       is_large(system_) ? "" : atoms(), prelude_end);
  }

 private:
  [[nodiscard]] std::string constants() const {
    const Layout& layout = system_.layout;
    std::string code;
    const auto define = [&](std::string_view name, const auto& value) {
      code += fmt::format("#define {} ({})\n", name, value);
    };
    define("CODE(p)", c_read("p", layout.code));
    define("C_DATA_SIZE(owner)", program_.has_c() ? "tw_c_sizes[owner]" : "0");
    define("GLOBALS_SIZE", fmt::format("{} + C_DATA_SIZE({})", layout.c_data, program_.proctypes.size()));
    define("SCRATCH", layout.scratch_begin);
    define("SCRATCH_SIZE", layout.scratch_end - layout.scratch_begin);
    define("CLAIM_FRAME", system_.claim == none ? 0 : layout.claim_frame);
    define("TRACE_MARKS",
           program_.trace == none ? "0" : fmt::format("tw_details[CODE(s + {})].marks", layout.trace_frame));
    define("PRIORITY", layout.code.bytes());
    define("ACTORS", system_.request.actors ? 1 : 0);
    define("RENDEZVOUS", program_.has_rendezvous() ? 1 : 0);
    define("GLOBAL_CHANNELS", program_.channels.size());
    define("LOCAL_CHANNELS", std::ranges::count_if(program_.proctypes, [](const Proctype& proctype) {
             return !proctype.channels.empty();
           }));
    define("MOST_PROCESSES", most_processes);
    define("MOST_CHANNELS", most_channels);
    define("MAY_NOT_STOP", may_not_stop);
    define("VANISHES", std::ranges::any_of(program_.points, &Point::vanishes) ? vanishes : 0);
    define("SHORT", short_bits);
    define("ASSERTION", edge_flag::assertion);
    define("ERROR", edge_flag::error);
    if (program_.has_c())
      code += fmt::format(
          "static u32 tw_c_sizes[{}];\nint trawl_c_run(u32, u8 *, u32, u32, int *);\nvoid "
          "trawl_c_initialise(u32, u8 *);\n",
          program_.proctypes.size() + 1);
    return code;
  }

  static std::string queues(const std::string& name, const std::vector<Channel>& channels) {
    std::string code = fmt::format("static const tw_Queue {}[] = {{", name);
    for (const Channel& channel : channels)
      code += fmt::format("{{&tw_types[{}], {}}}, ", channel.type, channel.offset);
    return code + "{0, 0}};\n";
  }

  [[nodiscard]] std::string channel_tables() const {
    std::string code;
    std::string types = "static const tw_Type tw_types[] = {";
    for (std::size_t id = 0; id < program_.channel_types.size(); ++id) {
      const ChannelType& type = program_.channel_types[id];
      code += fmt::format("static const tw_Field tw_fields{}[] = {{", id);
      for (std::size_t i = 0; i < type.fields.size(); ++i)
        code += fmt::format(
            "{{{}, {}}}, ", type.offsets[i],
            type.fields[i].is_signed && type.fields[i].bits == 16 ? short_bits : type.fields[i].bits);
      code += "};\n";
      types += fmt::format("{{{}, {}, {}, {}, tw_fields{}}}, ", type.capacity, type.fields.size(),
                           type.length_scalar().bytes(), type.message_size, id);
    }
    code += types + "{0}};\n" + queues("tw_global_queues", program_.channels);
    for (std::size_t id = 0; id < program_.proctypes.size(); ++id)
      code += queues(fmt::format("tw_queues{}", id), program_.proctypes[id].channels);
    return code;
  }

  /// Events, trace blocks and the check on a D_proctype are the interpreter's.
  [[nodiscard]] bool needs_interpreter(const Step& step) const {
    const Observation& events = system_.request.events;
    bool changes_watched = false;
    for_each_expr(step, [&](const Expr& whole, Use use) {
      changes_watched = changes_watched || (use == Use::written &&
                                            std::ranges::any_of(system_.changes, [&](const Watched& watched) {
                                              return watched.load.ref == whole.ref;
                                            }));
    });
    const bool blames_claim =
        step.kind == Step::Kind::assertion && system_.assertion_flag != edge_flag::assertion;
    return changes_watched || blames_claim || !step.fair_labels.empty() ||
           program_.proctypes[step.proctype].deterministic ||
           (events.prints && step.kind == Step::Kind::print) ||
           (step.uses_channel() && (program_.trace != none || !events.channels.empty())) ||
           (step.kind == Step::Kind::c_code && system_.observes());
  }

  /// The channels on which a process at the point may answer an offer.
  [[nodiscard]] std::uint64_t hears(const Point& point) const {
    std::uint64_t bits = 0;
    for (const Option& option : point.options) {
      const Step& step = program_.steps[option.step];
      if (step.kind == Step::Kind::receive && program_.may_shake_hands(step))
        bits |=
            step.channel.is_constant() ? std::uint64_t{1} << (step.channel.value & 63) : ~std::uint64_t{0};
    }
    return bits;
  }

  std::string expander_of(Id id) {
    const Point& point = program_.points[id];
    if (point.proctype == program_.trace || never_moves_alone(program_, point)) return "0";
    if (interpreted_[id]) return "tw_interpret";
    return functions_.name(point.may_loop ? CFunctions::Role::trial : CFunctions::Role::expand, id);
  }

  std::string point_tables() {
    std::string points = "APART int tw_interpret(READING);\nstatic const tw_Point tw_points[] = {\n";
    std::string details = "static const tw_Detail tw_details[] = {\n";
    for (const Id id : system_.layout.points) {
      const Point& point = program_.points[id];
      const Proctype& owner = program_.proctypes[point.proctype];
      const bool runs = point.proctype != program_.trace;
      const std::string expand = expander_of(id);
      const std::uint64_t heard = runs ? hears(point) : 0;
      points +=
          fmt::format("{{{}, {}ull, {}, {}}},\n", expand, heard, owner.c_data_offset, owner.channels.size());
      details += fmt::format(
          "{{{}, tw_queues{}, {}, {}, {}}},\n",
          heard == 0 ? "0" : functions_.name(CFunctions::Role::answer, id), point.proctype, point.proctype,
          id, point.marks | (point.may_stop() ? 0 : may_not_stop) | (point.vanishes ? vanishes : 0));
    }
    return points + "};\n" + details + "};\n";
  }

  [[nodiscard]] std::string atoms() const {
    const std::vector<Expr>& atoms = program_.atoms;
    const bool needs_frames = std::ranges::any_of(atoms, [&](const Expr& atom) {
      return any_node(atom, [](const Expr& node) { return node.op >= Op::pid; });
    });
    std::string code = fmt::format(
        "int trawl_evaluate(tw_Context *c, const u8 *s, u32 size, u64 *values) {{\n  u8 "
        "active[MOST_PROCESSES + 1];\n"
        "  u32 n, np = {}, f = 0, pid = {};\n",
        needs_frames ? "tw_scan(c, s, size, active, &n)" : "0", claim_pid);
    for (std::size_t i = 0; i < atoms.size(); ++i)
      code += fmt::format("  {{ u64 bit = {} != 0; values[{}] {} bit << {}; }}\n",
                          c_value(system_, atoms[i], none), i / 64, i % 64 == 0 ? "=" : "|=", i % 64);
    return code + "  return 1;\nfail:\n  return 0;\n}\n";
  }

  const System& system_;
  const Program& program_;
  CFunctions functions_;
  std::vector<bool> interpreted_;  ///< by point
  std::string definitions_;
};

}  // namespace

bool is_large(const System& system) { return system.program.steps.size() > most_steps_of_small_system; }

std::string generate_c_for(const System& system, std::span<const Id> points, std::size_t fewest,
                           std::size_t bytes) {
  FileWriter writer(system);
  const std::string list = writer.take_only(points, fewest, bytes);
  return writer.write() + list;
}

std::string generate_c(const System& system) {
  const std::string stepping = system.request.native ? FileWriter(system).write() : "";
  return system.program.has_c() ? stepping + generate_embedded_c(system) : stepping;
}

}  // namespace trawl::promela
