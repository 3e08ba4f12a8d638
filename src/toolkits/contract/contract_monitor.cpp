#include "toolkits/contract/contract_monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/files.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/log/files.hpp"
#include "lang/contract/parse.hpp"
#include "lang/contract/times.hpp"
#include "report/text.hpp"
#include "toolkits/contract/contract_events.hpp"
#include "toolkits/contract/ended_instances.hpp"
#include "toolkits/contract/ruling_lines.hpp"

namespace trawl::contract {
namespace {

struct Instance {
  Standing standing;
  Checker::Moment clock;
  bool is_absolute = false;
  Time due = never;  ///< its key in the queue of deadlines
  /// The obligations that have expired. Only an end in Success makes up for them.
  std::uint64_t expired = 0;
  Index first_expired = none;
  Checker::Moment first_deadline;
  logs::Line last;  ///< the place of its latest event
};

struct Counts {
  std::array<std::uint64_t, compliance_names.size()> verdicts{};
  std::uint64_t violations = 0, timeouts = 0, unhandled = 0, missed = 0, started = 0, ended = 0, bad = 0;
  std::uint64_t events = 0;  ///< that the log states, but for `init`
  std::uint64_t keyed = 0;   ///< those of them that name their instance
};

/// The runs of one contract in a log.
class ContractMonitor {
 public:
  ContractMonitor(Session& session, const Contract& contract, bool follows, std::uint64_t remembered_ends)
      : session_(session),
        follows_(follows),
        contract_(contract),
        checker_(contract, [this](auto&&... news) { take_ruling(news...); }),
        lines_(contract),
        ended_(remembered_ends) {}

  void take(const Logged& logged, const logs::Line& line) {
    logged_ = &logged;
    line_ = &line;
    try {
      const bool is_for_all = logged.kind == Logged::Kind::tick && !logged.instance;
      const bool is_skipped = logged.kind == Logged::Kind::skipped;
      if (!is_skipped) is_for_all ? take_tick(logged) : take_for_instance(logged, line);
      if (logged.time) latest(logged.is_absolute) = std::max(latest(logged.is_absolute), *logged.time);
      // What follows the last run may begin at any time.
      if (logged.kind == Logged::Kind::reset && live_.empty()) latest_ = {-never, -never};
      if (logged.time && (is_for_all || follows_)) expire_all(logged.is_absolute, *logged.time);
    } catch (const PastDeadline& error) {
      line.fail(error.what());
    }
  }

  /// A file may list one instance after another, so only at its end is it known that none has more to come.
  void finish() {
    try {
      if (counts_.started == earlier_.started && early_tick_)
        take_for_instance(early_tick_->first, early_tick_->second);
      for (const bool is_absolute : {false, true}) expire_all(is_absolute, latest(is_absolute));
    } catch (const PastDeadline& error) {
      throw InputError(error.what());
    }
  }

  /// Counts what is open, and forgets the instances and the time. `name` is for a run without events.
  void end_run(const std::string& name) {
    std::vector<const Live::value_type*> open;
    for (const auto& entry : live_) open.push_back(&entry);
    std::ranges::sort(open, [](const auto* a, const auto* b) { return a->first < b->first; });
    for (const auto* const entry : open) {
      note_pending(entry->first, entry->second);
      note_missed(entry->first, entry->second);
    }
    if (counts_.events == earlier_.events && doubt_.empty())
      doubt_ = fmt::format("nothing was judged in {}, which has no events", name);
    earlier_ = counts_;
    deadlines_ = {};
    live_.clear();
    ended_.clear();
    latest_ = {-never, -never};
    last_tick_ = -never;
    early_tick_.reset();
  }

  [[nodiscard]] bool has_only_unkeyed_events() const { return counts_.events != 0 && counts_.keyed == 0; }

  void flush() {
    session_.console().print(lines_.text);
    lines_.text.clear();
  }
  void count_bad_line() { ++counts_.bad; }

  /// `gap` says why a part of the log was not read, or is empty.
  int conclude(std::string_view gap) {
    Json::Object summary;
    std::string text;
    const auto add = [&](std::string_view name, std::uint64_t count) {
      summary.emplace_back(name, count);
      if (count != 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", show_count(count), name);
    };
    for (std::size_t verdict = compliance_names.size(); verdict-- > 0;)
      add(compliance_names[verdict], counts_.verdicts[verdict]);
    add("violations", counts_.violations);
    add("timeouts", counts_.timeouts);
    add("unhandled", counts_.unhandled);
    add("missed", counts_.missed);
    add("instances", counts_.started);
    add("ended", counts_.ended);
    add("pending", pending_count_);
    add("bad", counts_.bad);
    session_.console().remark(pending_text_ + (text.empty() ? "no events" : text) + '\n');

    Result& result = session_.result();
    PropertyResult property{
        .kind = "compliance", .name = "compliance", .verdict = Verdict::violated, .message = first_fault_};
    if (first_fault_.empty()) {
      property.reason = !gap.empty()          ? gap
                        : counts_.events != 0 ? std::string_view(doubt_)
                        : counts_.bad != 0    ? "nothing was judged, as each event's line is bad"
                                              : "nothing was judged, as the log has no events";
      property.verdict = property.reason.empty() ? Verdict::holds : Verdict::unknown;
    }
    if (property.verdict != Verdict::holds)
      session_.console().complain(fmt::format("compliance is {}: {}\n", name_of(property.verdict),
                                              printable(property.message + property.reason)));
    result.properties.push_back(std::move(property));
    result.extra = {{"summary", std::move(summary)}, {"pending", std::move(pending_)}};
    return exit_code::of(result.verdict());
  }

 private:
  struct KeyHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view key) const { return std::hash<std::string_view>()(key); }
  };
  using Live = std::unordered_map<std::string, Instance, KeyHash, std::equal_to<>>;
  using Deadlines = std::set<std::pair<Time, std::string_view>>;

  Time& latest(bool is_absolute) { return latest_[is_absolute ? 1 : 0]; }
  Deadlines& deadlines(bool is_absolute) { return deadlines_[is_absolute ? 1 : 0]; }

  void require_order(const Instance& instance, const Logged& logged) const {
    if (instance.clock.has_value() != logged.time.has_value() || instance.is_absolute != logged.is_absolute)
      line_->fail("the events of one instance have dates, durations or no times, and this one differs");
    if (logged.time && (*logged.time < *instance.clock || *logged.time < last_tick_))
      line_->fail(
          fmt::format("time goes backwards here, from {}", shown(std::max(*instance.clock, last_tick_))));
  }

  void take_for_instance(const Logged& logged, const logs::Line& line) {
    logged_ = &logged;
    line_ = &line;
    key_ = logged.instance.value_or("");
    is_absolute_ = logged.is_absolute;
    auto found = live_.find(key_);
    if (logged.kind == Logged::Kind::reset)
      return found != live_.end() ? close(found, logged) : ended_.set(KeyHash()(key_), Ending::running);
    const bool is_init = logged.kind == Logged::Kind::event && logged.event.name == init_name;
    if (found == live_.end()) {
      Instance fresh{Standing(contract_), logged.time, logged.is_absolute};
      fresh.last = {.file = line.file, .number = line.number};
      instance_ = &fresh;
      fresh.standing.ending = ended_.find(KeyHash()(key_));
      if (fresh.standing.ending != Ending::running) {
        if (is_init) line_->fail("this instance has started already");
        if (logged.kind == Logged::Kind::event) deliver(fresh, logged);
        return;
      }
      if (logged.time && !logged.is_absolute && contract_.has_dates)
        line_->fail("the contract has dates, so the log needs them too");
      require_order(fresh, logged);
      if (logged.time && !logged.is_absolute && !is_init) fresh.clock = 0;
      checker_.deliver(fresh.standing, {}, fresh.clock);
      ++counts_.started;
      found = live_.emplace(key_, std::move(fresh)).first;
    } else if (is_init) {
      line_->fail("this instance has started already");
    }
    Instance& instance = found->second;
    require_order(instance, logged);
    instance.clock = logged.time;
    if (logged.kind == Logged::Kind::tick) advance(instance, *logged.time);
    if (logged.kind == Logged::Kind::event && !is_init) deliver(instance, logged);
    settle(found);
  }

  void deliver(Instance& instance, const Logged& logged) {
    instance_ = &instance;
    // First, since parties that are left out are those that hold an entry at this time.
    if (logged.time) checker_.advance(instance.standing, *logged.time);
    if (logged.may_have_instance) held_before_ = instance.standing.entries;
    instance.last = {.file = line_->file, .number = line_->number};
    checker_.deliver(instance.standing, logged.event, logged.time);
    ++counts_.events;
    counts_.keyed += logged.instance ? 1 : 0;
  }

  void advance(Instance& instance, Time time) {
    instance_ = &instance;
    is_absolute_ = instance.is_absolute;
    instance.clock = std::max(instance.clock.value_or(time), time);
    checker_.advance(instance.standing, time);
  }

  /// The deadlines that have passed by then still count.
  void close(Live::iterator found, const Logged& reset) {
    Instance& instance = found->second;
    if (reset.time) require_order(instance, reset);
    if (instance.clock)
      advance(instance, std::max(latest(instance.is_absolute), reset.time.value_or(-never)));
    counts_.ended += instance.standing.ending != Ending::running ? 1 : 0;
    note_pending(found->first, instance);
    retire(found, Ending::running);
  }

  void take_tick(const Logged& tick) {
    if (latest(!tick.is_absolute) != -never && latest(tick.is_absolute) == -never)
      line_->fail("the log has dates or durations, and this tick differs");
    if (counts_.started == earlier_.started && !tick.is_absolute) {
      if (follows_) take_for_instance(tick, *line_);
      early_tick_ = {{.kind = tick.kind, .time = tick.time}, {.file = line_->file, .number = line_->number}};
    }
    if (*tick.time < last_tick_)
      line_->fail(fmt::format("time goes backwards here, from {}", shown(last_tick_)));
    if (const auto unnamed = live_.find(""); unnamed != live_.end()) require_order(unnamed->second, tick);
    last_tick_ = *tick.time;
  }

  /// Lets time pass for every instance. Nothing else needs their deadlines in order, so the queues start with
  /// the first call.
  void expire_all(bool is_absolute, Time now) {
    if (!std::exchange(has_queues_, true))
      for (auto& entry : live_) enqueue(entry);
    for (const Deadlines& queue = deadlines(is_absolute); !queue.empty() && queue.begin()->first < now;) {
      const auto found = live_.find(key_ = queue.begin()->second);
      advance(found->second, found->second.due + 1);
      settle(found);
    }
  }

  void enqueue(Live::value_type& entry) {
    Instance& instance = entry.second;
    Deadlines& queue = deadlines(instance.is_absolute);
    queue.erase({instance.due, entry.first});
    const Index slot = instance.clock ? checker_.next_due(instance.standing) : none;
    instance.due = slot == none ? never : deadline_of(contract_, instance.standing, slot);
    if (slot != none) queue.emplace(instance.due, entry.first);
  }

  void settle(Live::iterator found) {
    if (const Ending ending = found->second.standing.ending; ending != Ending::running) {
      ++counts_.ended;
      retire(found, ending);
    } else if (has_queues_) {
      enqueue(*found);
    }
  }

  void retire(Live::iterator found, Ending ending) {
    ended_.set(KeyHash()(found->first), ending);
    note_missed(found->first, found->second);
    deadlines(found->second.is_absolute).erase({found->second.due, found->first});
    live_.erase(found);
    if (ended_.has_forgotten() && !std::exchange(has_warned_, true))
      session_.warn({.message = "the instances that ended first are being forgotten: another event for one "
                                "would start it anew",
                     .hint = "raise --remember if keys can come back so late"});
  }

  std::string shown(Time time) const { return is_absolute_ ? show_timestamp(time) : duration_text(time); }

  void note_missed(const std::string& key, const Instance& instance) {
    if (instance.expired == 0 || instance.standing.ending == ending_with(Status::success)) return;
    counts_.missed += instance.expired;
    is_absolute_ = instance.is_absolute;
    if (first_fault_.empty())
      first_fault_ = missed_text(key, instance, instance.first_expired, instance.first_deadline);
  }

  std::string missed_text(std::string_view key, const Instance& instance, Index slot,
                          Checker::Moment deadline) const {
    const Slot& entry = contract_.slots[slot];
    return fmt::format("{} missed the obligation {}{}{} (last event at {}:{})", contract_.roles[entry.role],
                       contract_.names[entry.name].text, deadline ? ", due at " + shown(*deadline) : "",
                       key.empty() ? "" : fmt::format(", in the instance {}", key), *instance.last.file,
                       instance.last.number);
  }

  /// Nothing makes up for an obligation whose timeout the contract does not foresee.
  void note_expired(Index slot, Checker::Moment deadline, bool is_unhandled) {
    if (is_unhandled) {
      ++counts_.missed;
      if (first_fault_.empty()) first_fault_ = missed_text(key_, *instance_, slot, deadline);
    } else if (instance_->expired++ == 0) {
      instance_->first_expired = slot;
      instance_->first_deadline = deadline;
    }
  }

  /// If two runs are taken for one, the second's obligation replaces the first's, which then cannot be
  /// missed.
  void note_merging(const Ruling& ruling) {
    for (const Index slot : ruling.granted)
      if (doubt_.empty() && contract_.slots[slot].kind == SetKind::obligations &&
          held_before_[slot].terms != 0 && std::ranges::count(ruling.removed, slot) == 0)
        doubt_ = fmt::format(
            R"({} at {}:{} replaces an open obligation, but has no "instance"; give it one, or null for one run)",
            logged_->type, *line_->file, line_->number);
  }

  void note_pending(const std::string& key, const Instance& instance) {
    constexpr std::uint64_t most_shown = 20, most_listed = 10'000;
    is_absolute_ = instance.is_absolute;
    for (Index slot = 0; slot < contract_.slots.size(); ++slot) {
      const Time deadline = deadline_of(contract_, instance.standing, slot);
      if (deadline == never || ++pending_count_ > most_listed) continue;
      const Slot& entry = contract_.slots[slot];
      pending_.emplace_back(Json::Object{{"instance", key},
                                         {"role", contract_.roles[entry.role]},
                                         {"set", set_names[static_cast<std::size_t>(entry.kind)]},
                                         {"name", contract_.names[entry.name].text},
                                         {"deadline", instance.clock ? Json(shown(deadline)) : Json()}});
      if (pending_count_ <= most_shown)
        pending_text_ +=
            fmt::format("pending: {}{}{}\n", key.empty() ? "" : printable(key) + ": ",
                        contract_.slot_text(slot), instance.clock ? ", until " + shown(deadline) : "");
    }
  }

  void take_ruling(const Happening& event, Checker::Moment now, const Ruling& ruling,
                   const Standing& standing) {
    const std::string_view type = event.name == undeclared ? logged_->type : contract_.name_text(event.name);
    const std::string_view verdict = compliance_names[static_cast<std::size_t>(ruling.verdict)];
    ++counts_.verdicts[static_cast<std::size_t>(ruling.verdict)];
    counts_.violations += ruling.violation ? 1 : 0;
    counts_.unhandled += ruling.unhandled ? 1 : 0;
    counts_.timeouts += event.expiring != none ? 1 : 0;
    if (event.expiring == none && event.name != init_name && logged_->may_have_instance) note_merging(ruling);
    if (event.expiring != none && contract_.slots[event.expiring].kind == SetKind::obligations)
      note_expired(event.expiring, now, ruling.unhandled);
    if (first_fault_.empty() && (ruling.violation || ruling.verdict != Compliance::compliant))
      first_fault_ = fmt::format("{} at {}:{} {}", type, *line_->file, line_->number,
                                 ruling.violation ? "breaks a prohibition" : fmt::format("is {}", verdict));
    if (!session_.console().prints()) return;
    lines_.add(instance_->last, key_, now ? shown(*now) : "", logged_, event, ruling, standing);
    if (constexpr std::size_t enough = 1 << 16; lines_.text.size() > enough) flush();
  }

  Session& session_;
  const bool follows_;
  const Contract& contract_;
  Checker checker_;
  RulingLines lines_;
  Live live_;
  EndedInstances ended_;
  // Durations and dates do not compare, so each has its own.
  std::array<Deadlines, 2> deadlines_;
  std::array<Time, 2> latest_{-never, -never};
  bool has_queues_ = false;
  /// A tick before any event. It starts the instance without a name only if the log starts no other.
  std::optional<std::pair<Logged, logs::Line>> early_tick_;
  Time last_tick_ = -never;
  bool has_warned_ = false;

  // What is being judged.
  const Logged* logged_ = nullptr;
  const logs::Line* line_ = nullptr;
  Instance* instance_ = nullptr;
  std::vector<Entry> held_before_;  ///< with Logged::may_have_instance
  std::string_view key_;
  bool is_absolute_ = false;

  Counts counts_, earlier_;  ///< now, and when this run began
  std::string first_fault_, doubt_;
  std::uint64_t pending_count_ = 0;
  Json::Array pending_;
  std::string pending_text_;
};

}  // namespace
}  // namespace trawl::contract

namespace trawl {

int monitor_contract(Session& session, const MonitorOptions& options, std::uint64_t remembered_ends) {
  if (options.rules.size() > 1) throw InputError("one run monitors one contract");
  if (options.require_finished) throw InputError("--require-finished is for assertions and models");
  const contract::Text text = contract::parse(options.rules.front(), read_text_file(options.rules.front()));
  contract::ContractMonitor monitor(session, text.contract, options.follow, remembered_ends);
  const logs::Fields fields(options.log, contract::field_names);
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (const InputError&) {
      monitor.flush();
      if (!options.skip_bad) throw;
      monitor.count_bad_line();
    }
  };
  catch_interrupts();
  std::string gap;
  const std::vector<logs::Run> runs = logs::runs_in(options.logs, contract::is_single_event);
  for (auto files = runs.begin(); files != runs.end() && gap.empty(); ++files) {
    const bool follows = options.follow && files + 1 == runs.end();
    // A table is read as it is written, like JSON Lines, since its `reset` may set the time back.
    logs::LogReader reader({.paths = *files,
                            .fields = &fields,
                            .sorted = {logs::Format::xes, logs::Format::otlp},
                            .follow = follows,
                            .interrupt = &interrupt_flag(),
                            .warn = [&session](const Diagnostic& warning) { session.warn(warning); }});
    contract::EventReader events(text.contract, fields,
                                 [&](const auto&... entry) { monitor.take(entry...); });
    const logs::LogReader::Got got =
        reader.each_line([&](const logs::Line& line) { guarded([&] { events.read(line); }); },
                         [&] {
                           monitor.flush();
                           session.console().check_output();
                         });
    guarded([&] { events.finish_file(); });
    // An interrupt is how --follow ends. Elsewhere it leaves events unjudged.
    const bool is_cut_short = got == logs::LogReader::Got::interrupt && !follows;
    monitor.flush();
    if (!is_cut_short) monitor.finish();
    monitor.end_run(files->front());
    monitor.flush();
    gap = is_cut_short ? "the log was not read to its end" : reader.gap();
  }
  if (fields.is_promised(logs::Field::key) && monitor.has_only_unkeyed_events())
    throw InputError(fmt::format("no event has the key \"{}\"", fields.path(logs::Field::key)),
                     "check the path in --field key=PATH");
  return monitor.conclude(gap);
}

}  // namespace trawl
