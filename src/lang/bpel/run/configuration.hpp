// A state of some processes, unpacked. Only what is under way takes room.

#pragma once

#include <map>
#include <set>
#include <tuple>

#include "lang/bpel/text/syntax.hpp"

namespace trawl::bpel {

/// For each part that is set, its element as canonical XML. A correlation set holds its properties' texts.
using Value = std::map<std::string, std::string>;
using Values = std::map<VariableId, Value>;

/// A fault, which is thrown within a step. Without a name, it is the ordinary answer to a request.
struct Fault {
  QualifiedName name;
  std::string type;
  Value data;

  auto fields() { return std::tie(name.space, name.local, type, data); }
};

[[nodiscard]] inline Fault standard_fault(const char* name) { return {{standard_space, name}}; }

/// Who awaits the answer to a request: an `invoke` of an instance, a scripted request, or nobody.
struct Caller {
  std::uint32_t slot = nothing;
  std::uint32_t index = nothing;  ///< the activity, or without a slot the scripted request

  [[nodiscard]] bool is_script() const { return slot == nothing && index != nothing; }
  auto fields() { return std::tie(slot, index); }
};

struct Letter {
  Value message;
  Caller caller;

  auto fields() { return std::tie(message, caller); }
};

/// A scope that can be compensated.
struct Installed {
  ActivityId scope = 0;
  bool was_cut_short = false;  ///< so only its children are. Checkpoints of version 0.1 hold such ones
  Values snapshot;
  std::vector<Installed> children;

  auto fields() { return std::tie(scope, was_cut_short, snapshot, children); }
};

struct Running {
  enum class Phase : std::uint8_t {
    joining,   ///< it waits for its links
    ready,     ///< it can take a step
    inside,    ///< a child runs
    awaiting,  ///< an `invoke` has sent its request
    answered,
    choosing,  ///< a `compensate` is between two handlers
    finished,
    // Of a scope.
    cutting_short,  ///< a fault has come, and what it ended is still on its way out
    handling,
    rethrowing,
    compensating,
    closing,   ///< also of a `forEach`: it completes when nothing runs within it
    stopping,  ///< it runs its termination handler then
    terminating,
    failing,  ///< it passes its fault on then
    // Steps of their own, for expressions that race with another branch.
    entering,
    leaving,
  };
  static constexpr std::int64_t cut_short = 1;     ///< as `next` of a scope: what is around it has ended
  static constexpr std::uint32_t after_fault = 1;  ///< as `operand` of a scope that has finished
  Phase phase = Phase::joining;
  /// The next condition of a choice, the scope that a `compensate` is running, or the other way round.
  std::uint32_t operand = 0;
  /// The counters of a `forEach`. In a scripted run, a timer's `next` is the time that it has left, and the
  /// process's `last` its age.
  std::int64_t next = 0;
  std::int64_t last = 0;
  Fault held;
  std::vector<Installed> installed;

  auto fields() { return std::tie(phase, operand, next, last, held, installed); }
};

struct Instance {
  enum class Status : std::uint8_t { unused, running, ended };
  Status status = Status::unused;
  std::map<ActivityId, Running> active;
  Values values;
  std::map<LinkId, bool> links;
  std::map<std::string, Caller> requests;  ///< unanswered, by link, operation and exchange

  auto fields() { return std::tie(status, active, values, links, requests); }
};

struct Configuration {
  std::vector<Instance> instances;
  std::map<std::uint32_t, std::vector<Letter>> queues;  ///< by port, if not empty
  std::map<std::uint32_t, Fault> replies;  ///< to the scripted requests; the data is one whole <message>
  std::map<std::uint32_t, bool> facts;     ///< the tests of a property that remember events, if true

  auto fields() { return std::tie(instances, queues, replies, facts); }
};

[[nodiscard]] State packed(Configuration& configuration);
[[nodiscard]] Configuration unpacked(StateView state);

/// A value has passed the limit that keeps the model finite, or cannot be worked out.
struct Outgrown {};
inline constexpr std::size_t largest_part = std::size_t{1} << 18;

/// What a step has done, beside its new state.
struct Effects {
  struct Transfer {
    bool is_sent = false;
    Value message;
  };
  std::optional<Transfer> transfer;
  std::string detail;  ///< such as the outcome of a condition
  std::string cause;   ///< of a standard fault whose name says little
  std::vector<std::uint32_t> remarks;
  std::optional<Diagnostic> uncaught;
  bool runs_activity = true;  ///< else it only enters or leaves it
  bool met_full_queue = false;
  /// The ways in which it was taken are not known to stand for all.
  bool is_sample = false;
  /// It can be taken, but there is no room to follow it.
  bool is_left_out = false;
};

/// Lets one step be run once for each combination of the choices that it makes.
class Choices {
 public:
  std::size_t choose(std::size_t count) {
    if (count < 2) return 0;
    if (next_ == made_.size()) made_.emplace_back(0, count);
    return made_[next_++].first;
  }
  /// False after the last combination.
  bool advance() {
    next_ = 0;
    while (!made_.empty() && ++made_.back().first == made_.back().second) made_.pop_back();
    return !made_.empty();
  }

 private:
  std::vector<std::pair<std::size_t, std::size_t>> made_;
  std::size_t next_ = 0;
};

}  // namespace trawl::bpel
