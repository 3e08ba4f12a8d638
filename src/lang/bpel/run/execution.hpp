#pragma once

#include "lang/bpel/run/store.hpp"

namespace trawl::bpel {

/// One step of one instance: a basic activity, a condition or a choice of a `pick`, and then all that follows
/// by itself, up to the next steps. Its functions throw Outgrown and xml::Unsupported.
class Execution {
 public:
  Execution(const System& system, Configuration& all, std::uint32_t slot, Choices& choices, Effects& effects)
      : system_(system),
        all_(all),
        slot_(slot),
        process_(system.process_in(slot)),
        own_(all.instances[slot]),
        choices_(choices),
        effects_(effects),
        store_(system, slot, own_, choices, effects) {}

  /// Makes a new instance in the slot.
  void begin();
  /// False if the activity cannot move. The configuration is then of no use.
  [[nodiscard]] bool step(ActivityId id);

 private:
  using Phase = Running::Phase;
  using Kind = Activity::Kind;

  [[nodiscard]] const Activity& at(ActivityId id) const { return process_.activities[id]; }
  Running& running(ActivityId id) { return own_.active.at(id); }
  void finish(ActivityId id) { own_.active[id] = {Phase::finished}; }
  void start(ActivityId id) { own_.active[id] = {}; }

  // Control flow, in execution.cpp.
  bool perform(ActivityId id);
  void test(ActivityId id);
  void descend(ActivityId id, ActivityId child);
  void settle();
  [[nodiscard]] bool is_due(ActivityId id, const Running& state) const;
  void advance(ActivityId id);
  void enter(ActivityId id);
  void set_links_and_leave(ActivityId id);
  void leave(ActivityId id);
  void skip(ActivityId id);
  void forget_links(ActivityId flow);
  bool take_branch(ActivityId id);
  bool leave_out() { return !(effects_.is_left_out = true); }
  void pass_time(ActivityId timer);

  // In for_each.cpp.
  bool step_for_each(ActivityId id);
  void after_branch(ActivityId id, bool has_succeeded);

  // In scopes.cpp.
  [[nodiscard]] bool has_begun(ActivityId scope) const;
  [[nodiscard]] bool is_empty_within(ActivityId id) const;
  [[nodiscard]] bool is_locked_out(ActivityId scope, ActivityId from) const;
  void open_scope(ActivityId id);
  std::optional<Running> stop_listening(ActivityId first_lane);
  void listen(ActivityId first_lane, Running state);
  Values take_variables(ActivityId scope);
  [[nodiscard]] std::vector<std::string> orphans_of(ActivityId scope) const;
  void discard(ActivityId scope);
  void after_child_of_scope(ActivityId id);
  void complete_scope(ActivityId id);
  void compensate(ActivityId id, std::vector<Installed> scopes);
  void compensate_next(ActivityId id);

  // In faults.cpp.
  void terminate(ActivityId first, ActivityId end);
  void run_termination_handler(ActivityId scope);
  /// To the scope around `from`. `origin` is where it arose, if not there.
  void raise(ActivityId from, Fault fault, ActivityId origin = nothing);
  void handle(ActivityId scope);
  void after_fault_handler(ActivityId scope);
  void pass_fault_on(ActivityId scope);
  void end(ActivityId origin, std::optional<Fault> fault);

  // Messages, in messages.cpp.
  bool receive(ActivityId id);
  std::vector<Letter>::iterator first_for(ActivityId id, std::vector<Letter>& queue);
  const char* clash_of(ActivityId id, const Value* message);
  bool is_for_another_instance(std::uint32_t port, const Value& message);
  std::optional<std::uint32_t> port_for(ActivityId invoke);
  bool invoke(ActivityId id);
  bool take_answer(ActivityId id);
  void reply(ActivityId id);
  void answer(const Caller& caller, Fault answer, const Payload& payload);
  void forget_caller(ActivityId id);

  const System& system_;
  Configuration& all_;
  std::uint32_t slot_;
  const Process& process_;
  Instance& own_;
  Choices& choices_;
  Effects& effects_;
  Store store_;
  bool is_new_ = false;
  bool awaits_first_message_ = false;
  bool reuses_slot_ = false;
};

}  // namespace trawl::bpel
