#pragma once

#include "lang/bpel/run/configuration.hpp"
#include "lang/bpel/text/reader.hpp"
#include "lang/bpel/values/domains.hpp"
#include "model/property_set.hpp"

namespace trawl::bpel {

/// Where requests for one operation of a process wait.
struct Port {
  std::uint32_t process = 0;
  std::string link;
  std::string operation;
  bool is_open = true;  ///< the environment can supply its messages
};

/// What `--partner` makes the environment answer.
struct ScriptedAnswer {
  Fault answer;
  VariableId fault_data = nothing;  ///< a variable of the type of a fault's data
};

/// A test of one state, in a property.
struct Test {
  enum class Kind : std::uint8_t { at, done, sent, received, sends, receives, value, unread };
  Kind kind = Kind::at;
  std::uint32_t process = 0;
  std::string name;                     ///< of the activity or operation
  std::vector<Expression> comparisons;  ///< each of one read; it passes if any does
};

/// How a `catch` can take a fault's data. The later, the better.
enum class Fit : std::uint8_t { none, substitute_part, only_part, substitute, exact };

/// Processes, wired to each other and to their environment. It is immutable.
class System {
 public:
  /// Throws InputError.
  explicit System(const Sources& sources);

  [[nodiscard]] const Process& process_in(std::uint32_t slot) const {
    return project.processes[slot / bound];
  }
  /// An instance's name.
  [[nodiscard]] std::string name_of(std::uint32_t slot) const;
  /// With scripted requests, the environment sends no others, and time passes only when nothing else does.
  [[nodiscard]] bool is_scripted() const { return requests > 0; }
  /// Whether values that two instances of the process take from outside may come together.
  [[nodiscard]] bool may_mix_instances(std::uint32_t process) const;
  /// Whether an event waits while its handler has no free lane. If not, the verdict is unknown then.
  [[nodiscard]] bool holds_back(std::uint32_t slot, ActivityId first_lane) const;
  /// `type` is the Variable::type of the data.
  [[nodiscard]] Fit fit_of(const Variable& caught, const std::string& type) const;

  Lanes lanes;
  Project project;
  /// The instances of each process, which has as many slots in a row.
  std::uint32_t bound = 1;
  std::size_t capacity = 1;
  double largest_number = 1'000;
  /// The user has chosen the capacity, or more room could change no verdict.
  bool is_capacity_enough = false;
  bool partners_fail = true;
  bool has_deadlines = false;

  std::vector<Port> ports;
  /// By process and activity: where it takes requests, or where it sends them. Not for the environment.
  std::map<std::pair<std::uint32_t, ActivityId>, std::uint32_t> port_of;
  /// For an `invoke` that several processes could take.
  std::map<std::pair<std::uint32_t, ActivityId>, std::map<std::string, std::uint32_t>> ports_by_address;
  std::multimap<std::pair<std::uint32_t, ActivityId>, ScriptedAnswer> answers;
  /// By process, the activities that create an instance. With none, it runs from the start.
  std::vector<std::vector<ActivityId>> starters;
  std::size_t requests = 0;
  /// The scripted requests are in their queues, and no instance has begun.
  Configuration origin;

  PropertySet properties;
  std::vector<Test> tests;
  std::optional<Domains> domains;

 private:
  std::map<std::string, const Variable*> by_type_;
};

/// Fills in the ports. Each of `wires` is "PROCESS.LINK=PROCESS.LINK".
void wire(System& system, const std::vector<std::string>& wires);
/// Takes a `--send` or a `--partner`.
void add_to_script(System& system, const OutsideText& setting);
/// Reads the properties from outside, and adds the one about unread messages.
void read_properties(System& system, const std::vector<OutsideText>& outside);

}  // namespace trawl::bpel
