// A finished process keeps its pid until it is the youngest and is removed. When that happens decides only
// the pids and channel numbers of later processes, and how long its own remains can be looked at. Where
// nothing looks at either, states that differ only in such remains are bisimilar, and the removal is made
// part of the transition that allows it: priority to a confluent step (Groote and van de Pol 2000).
#include "lang/promela/reduce/removal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/ir/transitions.hpp"

namespace trawl::promela {
namespace {

std::string where(const Place& place) {
  return place.file.empty() ? "the property" : fmt::format("{}:{}", place.file, place.line);
}

class Witnesses {
 public:
  explicit Witnesses(const System& system)
      : system_(system),
        program_(system.program),
        pids_vary_(!has_fixed_pids(program_)),
        is_started_(program_.proctypes.size()),
        found_(program_.proctypes.size()) {
    for (const Step& step : program_.steps)
      if (starts_process(step)) is_started_[step.spawn->proctype] = true;
  }

  std::vector<std::string> find() && {
    const std::vector<bool> counts_harmlessly = steps_that_count_harmlessly(program_);
    for (Id id = 0; id < program_.steps.size(); ++id) {
      const Step& step = program_.steps[id];
      const bool may_count = counts_harmlessly[id] || (starts_process(step) && !pids_vary_);
      for_each_expr(step, [&](const Expr& whole, Use use) {
        if (use != Use::printed || system_.request.events.prints || can_fail(whole))
          look_at(whole, step.proctype, step.place, may_count);
      });
    }
    for (const Expr& atom : program_.atoms) look_at(atom, none, {});
    for (Id id = 0; id < program_.proctypes.size(); ++id) look_at_proctype(id);
    if (pids_vary_ && system_.observes()) note_all("the observed events name their processes by pid");
    if (pids_vary_ && program_.c_reads_pid) note_all("embedded C may read a pid");

    for (std::string& own : found_)
      if (own.empty()) own = of_all_;
    if (system_.request.fair) keep_all_alike();
    return std::move(found_);
  }

 private:
  void note(Id proctype, std::string what) {
    if (found_[proctype].empty()) found_[proctype] = std::move(what);
  }
  void note_all(std::string what) {
    if (of_all_.empty()) of_all_ = std::move(what);
  }

  void look_at_proctype(Id id) {
    const Proctype& proctype = program_.proctypes[id];
    look_at(proctype.provided, id, proctype.place);
    for (const Store& store : proctype.initialisers)
      look_at(store.value, id, program_.variables[store.target.ref].place);
    if (!proctype.provided.is_true())
      note(id, fmt::format("the provided clause at {} may forbid the removal", where(proctype.place)));
    if (proctype.start == proctype.end) note(id, fmt::format("{} has no statement", proctype.name));
    if (!proctype.channels.empty() && system_.channel_escape)
      note(id, fmt::format("{} may pass on a channel that ends with its process; give channels only as "
                           "arguments of run, or make them global",
                           where(*system_.channel_escape)));
  }

  void look_at(const Expr& whole, Id reader, const Place& place, bool may_count = false) {
    for_each_node(whole, [&](const Expr& node) {
      if (node.op == Op::pid && pids_vary_ && reader != none && is_started_[reader]) {
        note_all(where(place) + " reads _pid; pass a number as an argument of run instead");
      } else if (node.op == Op::process_count && !may_count) {
        note_all(where(place) +
                 " reads _nr_pr or the value of run; count or number the processes yourself instead");
      } else if (node.op == Op::all_may_stop && program_.trace != none) {
        note_all("the trace block counts only while a process is left");
      } else if (node.op == Op::any_marked) {
        for (Id id = 0; id < program_.proctypes.size(); ++id)
          if (const Id end = program_.proctypes[id].end;
              end != none && (program_.points[end].marks & node.value) != 0)
            note(id, fmt::format("{} ends at a label that the check watches", program_.proctypes[id].name));
      } else if (node.op == Op::at_label || node.op == Op::remote_load) {
        look_at_remote_reference(node, place);
      }
    });
  }

  void look_at_remote_reference(const Expr& node, const Place& place) {
    const bool reads_variable = node.op == Op::remote_load;
    if (!reads_variable && program_.labels[node.ref] == none) return;
    const Point* const point = reads_variable ? nullptr : &program_.points[program_.labels[node.ref]];
    const Id owner = reads_variable ? program_.variables[node.ref].owner : point->proctype;
    const std::string what = where(place) + " has a remote reference; use a global variable instead";
    const bool may_name_another = pids_vary_ && is_started_[owner];
    if (reads_variable || point->is_final || may_name_another) note(owner, what);
    if (may_name_another && node.operands[0].op != Op::first_process) note_all(what);
  }

  /// Fairness owes a removal to a finished process that stays the youngest, and whether it does depends on
  /// how long younger ones stay.
  void keep_all_alike() {
    for (Id id = 0; id < found_.size(); ++id) {
      const Proctype& proctype = program_.proctypes[id];
      if (proctype.kind != Proctype::Kind::process || proctype.end == none || found_[id].empty()) continue;
      for (Id other = 0; other < found_.size(); ++other) note(other, found_[id]);
      return;
    }
  }

  const System& system_;
  const Program& program_;
  const bool pids_vary_;
  std::vector<bool> is_started_;
  std::vector<std::string> found_;
  std::string of_all_;
};

}  // namespace

std::vector<std::string> what_notices_removal(const System& system) { return Witnesses(system).find(); }

void remove_promptly(System& system) {
  Program& program = system.program;
  const std::vector<std::string> witnesses = what_notices_removal(system);
  // With fixed pids a removal commutes with nearly everything, and costs too little for a note.
  bool is_worth_a_note = !has_fixed_pids(program);
  for (Id id = 0; id < program.proctypes.size(); ++id) {
    const Proctype& proctype = program.proctypes[id];
    if (proctype.kind != Proctype::Kind::process || proctype.end == none) continue;
    if (witnesses[id].empty()) {
      program.points[proctype.end].vanishes = true;
    } else if (proctype.instances == 0 && std::exchange(is_worth_a_note, false)) {
      system.notes.push_back(fmt::format("a finished {} is removed in every possible order, since {}",
                                         proctype.name, witnesses[id]));
    }
  }
}

}  // namespace trawl::promela
