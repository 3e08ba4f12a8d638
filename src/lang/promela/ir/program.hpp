#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/box.hpp"
#include "lang/promela/ir/expr.hpp"
#include "trawl/description.hpp"

// The lowered form: one automaton per proctype. Reductions are passes over it, and both executors read it.
namespace trawl::promela {

inline constexpr std::uint32_t most_processes = 255;
inline constexpr std::uint32_t most_channels = 255;
/// Of the globals, of one process, and of one channel.
inline constexpr std::uint32_t largest_storage = 1 << 20;

struct Type {
  Scalar scalar;
  Id structure = none;
  std::uint32_t length = 0;  ///< 0 unless it is an array
  bool widened_bit = false;  ///< declared as an array of bits, and stored as bytes
};

struct Structure {
  struct Field {
    std::string name;
    Type type;
    std::uint32_t offset = 0;
  };
  std::string name;
  std::vector<Field> fields;
  std::uint32_t size = 0;
  std::size_t nesting = 1;
};

struct Var {
  std::string name;
  Type type;
  Id owner = none;  ///< the proctype; none for a global
  Place place;
  bool hidden = false;
  bool named_in_c = false;  ///< so embedded C may read and write it
  /// Nothing reads it from the state, so it takes no room there and stores to it are dropped.
  bool elided = false;
  /// If it is elided because it never changes, and is a number.
  std::optional<std::int32_t> fixed_value;
  /// It holds nothing between steps.
  bool scratch = false;
  std::uint32_t offset = 0;  ///< in the globals, or in its process's frame
};

/// A buffer is its length, then `capacity` messages, the oldest first and the vacant ones zero.
/// A rendezvous channel has no buffer.
struct ChannelType {
  std::uint32_t capacity = 0;
  std::vector<Scalar> fields;
  std::vector<std::uint32_t> offsets;
  std::uint32_t message_size = 0;

  [[nodiscard]] Scalar length_scalar() const noexcept { return capacity <= 255 ? byte_scalar : Scalar{}; }
  [[nodiscard]] std::uint32_t size() const noexcept {
    return capacity == 0 ? 0 : length_scalar().bytes() + capacity * message_size;
  }
  friend bool operator==(const ChannelType&, const ChannelType&) = default;
};

struct Channel {
  std::string name;
  Id type = none;
  std::uint32_t offset = 0;
};

/// Writes `value` to `target`, a load, and to the `count - 1` elements that follow it.
struct Store {
  Expr target;
  Expr value;
  std::uint32_t count = 1;
};

/// Bytes of a variable that are read and forgotten together.
struct Slot {
  Id variable = none;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

struct ReceiveField {
  enum class Kind : std::uint8_t { match, store, discard };
  Kind kind = Kind::discard;
  Expr expr;
};

/// A `run`. It happens before the rest of its step, whose expressions then see the new process.
struct Spawn {
  Id proctype = none;
  Expr condition = constant(1);  ///< the lazy operators around it reach it
  std::vector<Expr> arguments;
  std::int32_t priority = 1;
};

/// A label that `--strongly-fair` names.
struct FairLabel {
  std::string name;
  std::optional<Expr> value;
};

/// One statement, and where it leads.
struct Step {
  enum class Kind : std::uint8_t {
    condition,  ///< executable if `guard` is true; `else` and jumps have a true one
    assignment,
    assertion,
    print,
    send,
    receive,
    set_priority,
    c_code,
    removal,
  };
  /// Who moves next.
  enum class Then : std::uint8_t {
    anyone,
    atomic,  ///< this process, if it can
    d_step,  ///< this process, by its first executable edge
  };
  Kind kind = Kind::condition;
  Then then = Then::anyone;
  bool in_d_step = false;
  bool is_else = false;
  bool is_jump = false;
  bool out_of_order = false;   ///< `!!` or `??`
  bool keeps_message = false;  ///< `?<...>`
  Id proctype = none;
  Id target = none;  ///< a location; none for a removal, and where the step cannot be reached

  Expr guard = constant(1);
  Expr channel;
  std::vector<Expr> values;  ///< asserted, printed or sent; for set_priority the pid and the priority
  std::vector<ReceiveField> pattern;
  std::vector<Store> stores;
  Box<Spawn> spawn;
  std::string format;
  Id c_snippet = none;
  std::vector<Slot> resets;  ///< locals that are dead from here on
  std::vector<FairLabel> fair_labels;

  Place place;
  std::string text;
  std::string label;     ///< in front of it, or of the block that it opens
  bool is_skip = false;  ///< it was written as `skip`, `true` or `1`

  [[nodiscard]] bool uses_channel() const noexcept { return kind == Kind::send || kind == Kind::receive; }
};

/// A step as one location offers it. It is open only if none of the location's first `outranked_by` edges is
/// executable, nor any from `group_start` up to itself. That expresses else, unless and d_step alike.
struct Option {
  Id step = none;
  std::uint32_t outranked_by = 0;
  std::uint32_t group_start = 0;
  bool starts_rank = false;  ///< it is the first of an escape, or the first of the location's own
};

namespace mark {
inline constexpr std::uint8_t end = 1;
inline constexpr std::uint8_t accept = 2;
inline constexpr std::uint8_t progress = 4;
}  // namespace mark

/// A point of control in an automaton.
struct Point {
  Id proctype = none;
  std::vector<Option> options;
  std::uint8_t marks = 0;
  bool is_final = false;  ///< the closing brace
  Id d_step = none;       ///< inside one, the first of its points
  /// A process that arrives here, and has exactly one way on, takes it within the same transition.
  bool transient = false;
  /// At a closing brace: once the process is the youngest, the transition under way removes it.
  bool vanishes = false;
  /// A transition that starts here may go round a loop, or on for very long.
  bool may_loop = false;
  std::uint32_t code = none;  ///< what a frame holds; none if no state has it

  [[nodiscard]] bool in_d_step() const noexcept { return d_step != none; }
  [[nodiscard]] bool may_stop() const noexcept { return is_final || (marks & mark::end) != 0; }
};

struct Proctype {
  enum class Kind : std::uint8_t { process, claim, trace, notrace };
  Kind kind = Kind::process;
  std::string name;
  Place place;
  bool deterministic = false;
  bool unused = false;  ///< this search never runs it
  std::uint32_t instances = 0;
  std::int32_t priority = 1;
  Expr provided = constant(1);
  std::vector<Expr> parameters;  ///< loads
  std::vector<Store> initialisers;
  std::vector<Slot> resets;  ///< locals that are dead from the start
  std::vector<Channel> channels;
  Id start = none;
  Id end = none;      ///< the point of its closing brace; none if that cannot be reached
  Id removal = none;  ///< the step at its closing brace
  std::uint32_t frame_size = 0;
  std::uint32_t c_data_offset = 0;  ///< c_state data, whose size only the C compiler knows, ends the frame
};

struct CSnippet {
  std::string code;
  std::string precondition;
  bool is_expression = false;
  Id proctype = none;
  Place place;
  bool is_declaration = false;  ///< c_decl
};

/// c_state, or with `tracked_size` c_track.
struct CData {
  std::string declaration;  ///< for c_track, the address
  std::string tracked_size;
  std::string initial_value;
  Id owner = none;
  bool in_state = true;
  Place place;
};

struct MtypeSet {
  std::string name;
  std::vector<std::string> values;  ///< the name of 1 first
};

struct Program {
  std::vector<MtypeSet> mtypes{{}};
  std::vector<Structure> structures;
  std::vector<Var> variables;
  std::vector<ChannelType> channel_types;
  std::vector<Channel> channels;  ///< the global ones; the first has number 1
  std::vector<Store> initialisers;
  std::vector<Proctype> proctypes;
  std::vector<Step> steps;
  std::vector<Point> points;
  std::vector<Id> labels;  ///< for Op::at_label: the point, or none if it cannot be reached
  /// By AtomId. Each search copies the Program, and shares these.
  std::shared_ptr<const std::vector<Expr>> all_atoms;
  std::vector<Expr> atoms;  ///< those that the search asks for; while lowering, all
  Id trace = none;          ///< the trace or notrace block
  /// These become part of the state by a mere mention.
  bool has_last = false;
  bool has_priorities = false;

  std::vector<CSnippet> c_declarations;
  std::vector<CSnippet> c_snippets;
  std::vector<CData> c_data;
  bool c_reads_pid = false;

  [[nodiscard]] bool has_c() const noexcept {
    return !c_declarations.empty() || !c_snippets.empty() || !c_data.empty();
  }
  [[nodiscard]] bool has_rendezvous() const noexcept;
  [[nodiscard]] std::uint32_t element_size(const Type& type) const noexcept;
  [[nodiscard]] std::uint32_t size_of(const Type& type) const noexcept;
  /// The type of the channel that `channel` names, if that is the same in every state.
  [[nodiscard]] const ChannelType* known_type(const Expr& channel, Id proctype) const noexcept;
  /// False only if the step never takes part in a handshake.
  [[nodiscard]] bool may_shake_hands(const Step& step) const noexcept;
  [[nodiscard]] bool uses(Op op) const;
};

/// One scalar of a variable.
struct Leaf {
  std::string name;
  Scalar scalar;
  std::uint32_t offset = 0;
  bool widened_bit = false;
};

[[nodiscard]] std::vector<Leaf> leaves(const Program& program, const Type& type, const std::string& name);

/// What the position of an expression in a step means for its value.
enum class Use : std::uint8_t {
  read,
  printed,
  assigned,  ///< the value of a Store, which follows its target
  written,   ///< a load that names a target; its operands are read
};

/// Each whole expression, in the order of evaluation, but a Store's target before its value.
void for_each_expr(Step& step, const std::function<void(Expr&, Use)>& visit);
void for_each_expr(const Step& step, const std::function<void(const Expr&, Use)>& visit);
void for_each_expr(Program& program, const std::function<void(Expr&, Use)>& visit);
void for_each_expr(const Program& program, const std::function<void(const Expr&, Use)>& visit);

}  // namespace trawl::promela
