#include "jobs/monitor/model_monitor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/common/interrupt.hpp"
#include "jobs/log/files.hpp"
#include "jobs/monitor/model_events.hpp"
#include "jobs/monitor/summary.hpp"
#include "jobs/monitor/trace_follower.hpp"

namespace trawl {
namespace {

constexpr std::size_t most_labels_shown = 12;
constexpr std::size_t most_listed_violations = 1000;
constexpr std::size_t most_listed_labels = 100;

class ModelMonitor {
 public:
  ModelMonitor(Session& session, const MonitorOptions& options, iolts::System system,
               const std::vector<std::string>& observed)
      : session_(session),
        options_(options),
        fields_(options.log, model_field_names),
        events_(fields_, observed),
        follower_(std::move(system)) {}

  int run() {
    catch_interrupts();
    const std::vector<logs::Run> runs = logs::runs_in(options_.logs);
    for (const logs::Run& files : runs) {
      const std::uint64_t before = counts_.events;
      const bool is_whole = read_run(files, options_.follow && &files == &runs.back());
      if (!is_whole) break;
      if (counts_.events == before)
        doubt(fmt::format(
            "nothing was judged, as {} has {}", files.front() == "-" ? "the log" : files.front(),
            counts_.skipped + counts_.bad == 0 ? "no events" : "only lines that are skipped or bad"));
    }
    if (fields_.is_promised(logs::Field::key) && counts_.keyed == 0 && counts_.events != 0)
      throw InputError(fmt::format("no event has the key \"{}\"", fields_.path(logs::Field::key)),
                       "check the path in --field key=PATH");
    return conclude();
  }

 private:
  /// The events of one key.
  struct Case {
    TraceFollower::Whereabouts where;  ///< null once it has a verdict
    std::uint64_t length = 0;
    logs::Line last;
  };

  /// False if it was interrupted.
  bool read_run(const logs::Run& files, bool follows) {
    using Got = logs::LogReader::Got;
    logs::LogReader reader({.paths = files,
                            .fields = &fields_,
                            .sorted = sorted_formats(),
                            .ignores_durations = true,
                            .marks_cases = true,
                            .follow = follows,
                            .interrupt = &interrupt_flag(),
                            .warn = [this](const Diagnostic& warning) { session_.warn(warning); }});
    events_.start_run();
    is_decided_ = false;
    Got got = Got::lines;
    for (logs::Block block; !is_decided_ && (got = reader.next(block)) == Got::lines;) {
      block.each_line([&](const logs::Line& line) { take_line(line, block.format); });
      session_.console().check_output();
    }
    // An interrupt is how --follow ends. Elsewhere it leaves events unjudged.
    if ((got == Got::interrupt && !follows) || is_cut_short_) doubt("the log was not read to its end");
    if (!reader.gap().empty()) doubt(std::string(reader.gap()));
    for (const auto& [key, open] : std::exchange(cases_, {})) finish(key, open);
    return got != Got::interrupt;
  }

  std::vector<logs::Format> sorted_formats() const {
    if (fields_.path(logs::Field::time).empty()) return {};
    // A key of the user's choice may join the events of several traces.
    if (fields_.options().paths[number_of(logs::Field::key)])
      return {logs::Format::csv, logs::Format::otlp, logs::Format::xes};
    return {logs::Format::csv, logs::Format::otlp};
  }

  void take_line(const logs::Line& line, logs::Format format) {
    if (is_decided_ || (is_cut_short_ = is_cut_short_ || interrupt_flag())) return;
    ModelEvent event;
    try {
      event = events_.read(line, format);
    } catch (const InputError&) {
      if (!options_.skip_bad) throw;
      ++counts_.bad;
      return;
    }
    const std::string key = event.key.value_or("");
    if (event.kind == ModelEvent::Kind::skipped) return void(++counts_.skipped);
    if (event.kind == ModelEvent::Kind::end_of_case) {
      if (const auto ended = cases_.extract(key))
        finish(key, ended.mapped());
      else if (options_.require_finished)  // a trace without events has stopped at the start
        finish(key, {.where = follower_.start(), .last = {.file = line.file, .number = line.number}});
      return;
    }
    ++counts_.events;
    counts_.keyed += event.key ? 1 : 0;
    const auto [entry, is_new] = cases_.try_emplace(key);
    Case& open = entry->second;
    if (is_new) open.where = follower_.start();
    if (!open.where) return;
    open.last = {.file = line.file, .number = line.number};
    within_limits(open, [&] { step(key, open, event); });
    // Lines of text have no keys, so nothing that follows could be judged.
    is_decided_ = !open.where && !events_.has_keys();
  }

  /// A model that has the event without its arguments does not say what they may be.
  void step(const std::string& key, Case& open, const ModelEvent& event) {
    const bool has_arguments = !event.with_arguments.empty();
    TraceFollower::Whereabouts next = follower_.after(open.where, event.name);
    if (has_arguments) next = follower_.either(next, follower_.after(open.where, event.with_arguments));
    if (!next) report(key, open, has_arguments ? event.with_arguments : event.name);
    open.where = std::move(next);
    ++open.length;
  }

  template <class Work>
  bool within_limits(Case& open, const Work& work) {
    try {
      work();
      return true;
    } catch (const iolts::ClosureTooLarge& limit) {
      doubt(fmt::format("at {}:{}, {}", *open.last.file, open.last.number, limit.what()));
    } catch (const iolts::ArithmeticError& error) {
      open.last.fail(error.what());
    }
    ++counts_.undecided;
    open.where = nullptr;
    return false;
  }

  void finish(const std::string& key, Case open) {
    bool is_finished = true;
    if (!open.where) return;
    if (options_.require_finished &&
        !within_limits(open, [&] { is_finished = follower_.may_end(open.where); }))
      return;
    ++(is_finished ? counts_.passed : counts_.pending);
    if (!is_finished)
      doubt(fmt::format("the model cannot stop after {}:{}{}", *open.last.file, open.last.number,
                        key.empty() ? "" : ", for the key " + key));
  }

  void report(const std::string& key, const Case& open, const std::string& event) {
    std::vector<std::string> allowed = follower_.allowed(open.where);
    std::string list;
    for (std::size_t i = 0; i < std::min(allowed.size(), most_labels_shown); ++i)
      list += fmt::format("{}\"{}\"", i == 0 ? "" : i + 1 == allowed.size() ? " or " : ", ", allowed[i]);
    if (allowed.size() > most_labels_shown)
      list += fmt::format(" or {} more", show_count(allowed.size() - most_labels_shown));
    const std::string message = fmt::format(
        "{}:{}: no run of the model has \"{:.200}\" {}{}; it allows {}", *open.last.file, open.last.number,
        event, open.length == 0 ? "first" : "after " + show_count(open.length, "event"),
        key.empty() ? "" : " for the key " + key, list.empty() ? "no event there" : list);
    session_.console().print(printable(message) + '\n');
    if (counts_.failed++ == 0) first_violation_ = message;
    if (violations_.size() == most_listed_violations) return;
    allowed.resize(std::min(allowed.size(), most_listed_labels));
    violations_.emplace_back(Json::Object{{"file", *open.last.file},
                                          {"line", open.last.number},
                                          {"key", key},
                                          {"event", event},
                                          {"allowed", allowed}});
  }

  void doubt(std::string reason) {
    if (doubt_.empty()) doubt_ = std::move(reason);
  }

  int conclude() {
    PropertyResult property{
        .kind = "run", .name = "run", .verdict = Verdict::violated, .message = first_violation_};
    if (counts_.failed == 0) {
      property.reason = doubt_.empty() && counts_.events == 0 ? "nothing was judged" : doubt_;
      property.verdict = property.reason.empty() ? Verdict::holds : Verdict::unknown;
    }
    if (property.verdict == Verdict::unknown)
      session_.console().complain(fmt::format("run is unknown: {}\n", printable(property.reason)));
    if (property.verdict == Verdict::holds)
      session_.console().print(fmt::format("holds: the model explains {} in {}\n",
                                           show_count(counts_.events, "event"),
                                           show_count(counts_.passed, "run")));
    const Json::Object summary{{"events", counts_.events},   {"skipped", counts_.skipped},
                               {"passed", counts_.passed},   {"failed", counts_.failed},
                               {"pending", counts_.pending}, {"unknown", counts_.undecided},
                               {"bad", counts_.bad}};
    session_.console().remark(summary_line(summary));
    Result& result = session_.result();
    result.properties.push_back(std::move(property));
    result.extra.emplace_back("summary", summary);
    result.extra.emplace_back("violations", std::move(violations_));
    return exit_code::of(result.verdict());
  }

  Session& session_;
  const MonitorOptions& options_;
  const logs::Fields fields_;
  ModelEventReader events_;
  TraceFollower follower_;
  std::map<std::string, Case> cases_;
  bool is_decided_ = false, is_cut_short_ = false;

  struct {
    std::uint64_t events = 0, keyed = 0, skipped = 0, bad = 0, passed = 0, failed = 0, pending = 0,
                  undecided = 0;
  } counts_;
  std::string first_violation_, doubt_;
  Json::Array violations_;
};

}  // namespace

int monitor_model(Session& session, const MonitorOptions& options, const ModelOptions& model,
                  suite::ObserveOptions observe) {
  const LoadedModel loaded = load_model(session, model);
  observe.hide = options.log.hidden;
  // A log's blank lines are not read.
  if (!loaded.language->has_labels) observe.hide.emplace_back(R"(^[ \t\r]*$)");
  // What some other run of the model does wrong says nothing of this log.
  observe.tolerate_errors = true;
  iolts::System system = suite::observe(session, *loaded.specification, model.read.paths.front(), observe,
                                        {.reductions = {.dead_values = true, .merging = true}});
  return ModelMonitor(session, options, std::move(system), observe.observe).run();
}

}  // namespace trawl
