// A round has two parallel phases: blocks of lines are parsed, and then each thread takes its share of the
// keys through all of them in order.

#include "toolkits/msc/chart_monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/files.hpp"
#include "engine/runtime/thread_pool.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/outputs.hpp"
#include "jobs/log/files.hpp"
#include "jobs/monitor/summary.hpp"
#include "lang/msc/scenario.hpp"
#include "lang/msc/text/parse.hpp"
#include "toolkits/msc/shard.hpp"

namespace trawl::msc {
namespace {

using Got = logs::LogReader::Got;
using Steady = std::chrono::steady_clock;

constexpr std::size_t blocks_per_thread = 4;
constexpr std::size_t most_scenarios = 100;

class ChartMonitor {
 public:
  ChartMonitor(Session& session, const MonitorOptions& common, const ChartMonitorOptions& options)
      : session_(session),
        common_(common),
        options_(options),
        fields_(common.log, field_names),
        charts_(read_charts(common.rules)),
        threads_(session.options().search.threads != 0 ? session.options().search.threads
                                                       : engine::usable_cores()),
        pool_(threads_),
        blocks_(blocks_per_thread * threads_),
        first_failures_(charts_.size()),
        is_live_(common.follow || options.wall_clock || common.logs.empty() ||
                 std::ranges::any_of(common.logs, [](const std::string& path) {
                   std::error_code ignored;
                   return !std::filesystem::is_regular_file(path, ignored) &&
                          !std::filesystem::is_directory(path, ignored);
                 })) {
    for (const Chart& chart : charts_) {
      chart.refuse_externs();
      for (const Diagnostic& warning : chart.warnings) session.warn(warning);
    }
    if (!options.scenario_file.empty() && charts_.size() > 1)
      throw InputError("--scenarios goes with one assertion");
    session.result().threads = threads_;
    for (std::size_t i = 0; i < blocks_.size(); ++i) parcels_.emplace_back(charts_, fields_);
    // Only one thread can tell which instance is one too many.
    const std::size_t shards = options.max_instances ? 1 : threads_;
    for (std::size_t i = 0; i < shards; ++i)
      shards_.emplace_back(charts_, options, common.log.unit(), i, shards);
  }

  int run() {
    catch_interrupts();
    const std::vector<logs::Run> runs = logs::runs_in(common_.logs);
    std::string cut_short;
    for (const logs::Run& files : runs) {
      const std::uint64_t known_before = events_ - skipped_;
      if (cut_short = read_run(files, &files == &runs.back()); !cut_short.empty()) break;
      if (runs.size() > 1 && events_ - skipped_ == known_before && empty_run_.empty())
        empty_run_ = files.front();
    }
    if (fields_.is_promised(logs::Field::key) && keyed_ == 0 && events_ > skipped_)
      throw InputError(fmt::format("no event has the key \"{}\"", fields_.path(logs::Field::key)),
                       "check the path in --field key=PATH");
    return conclude(cut_short);
  }

 private:
  /// Returns why some of it was not judged, or nothing.
  std::string read_run(const logs::Run& files, bool is_last) {
    using enum logs::Format;
    const bool is_sorted = !options_.wall_clock && !options_.reorder;
    logs::LogReader reader({.paths = files,
                            .fields = &fields_,
                            .sorted = is_sorted ? std::vector{csv, xes, otlp} : std::vector<logs::Format>(),
                            .follow = common_.follow && is_last,
                            .interrupt = &interrupt_flag(),
                            .warn = [this](const Diagnostic& warning) { session_.warn(warning); }});
    Got got = Got::lines;
    try {
      while (!is_full_ && got != Got::end && got != Got::interrupt) got = round(reader);
      release_held(never);
    } catch (const InputError&) {
      print_failures(never);
      throw;
    }
    for (Shard& shard : shards_) shard.finish(options_.expire_at_end && !is_full_);
    print_failures(never);
    clock_ = latest_ = -never;
    if (is_full_)
      return fmt::format("there are more than {} at once", show_count(*options_.max_instances, "instance"));
    if (got == Got::interrupt && (!is_live_ || !is_last)) return "the log was not read to its end";
    return std::string(reader.gap());
  }

  Time wall_time() const {
    return wall_start_ + std::chrono::nanoseconds(Steady::now() - steady_start_).count();
  }

  logs::LogReader::Deadline next_wake() const {
    Time due = never;
    for (const Shard& shard : shards_) due = std::min(due, shard.next_deadline());
    if (!options_.wall_clock || due == never) return {};
    return steady_start_ + std::chrono::nanoseconds(due - wall_start_ + 1);
  }

  void in_parallel(std::size_t count, const std::function<void(std::size_t)>& body) {
    std::atomic<std::size_t> next = 0;  // relaxed: it only deals out numbers, and run() joins its threads
    const auto work = [&](unsigned) {
      for (std::size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;)
        body(index);
    };
    count > 1 && threads_ > 1 ? pool_.run(work) : work(0);
  }

  /// Each thread reads a block and parses it while it is in its cache. What has arrived is not kept waiting.
  Got round(logs::LogReader& reader) {
    std::mutex reading;
    std::size_t count = 0;
    Got got = Got::lines;
    std::optional<Diagnostic> refusal;
    in_parallel(options_.reorder ? 1 : blocks_.size(), [&](std::size_t) {
      std::unique_lock lock(reading);
      try {
        if (got == Got::lines) got = reader.next(blocks_[count], count == 0 ? next_wake() : Steady::now());
      } catch (const InputError& error) {
        refusal = error.diagnostic();
        got = Got::end;
      }
      if (got != Got::lines) return;
      const std::size_t index = count++;
      const std::optional<Time> stamp = options_.wall_clock ? std::optional(wall_time()) : std::nullopt;
      lock.unlock();
      parcels_[index].clear();
      blocks_[index].each_line([&](const logs::Line& line) { take_line(parcels_[index], line, stamp); });
    });
    if (options_.reorder && count != 0)
      release_held(parcels_[0].error ? never : later_by_reorder());
    else
      dispatch(count);
    if (refusal) throw InputError(*refusal);
    if (options_.wall_clock)
      for (Shard& shard : shards_) shard.advance(clock_ = wall_time());
    // In a file, a later line may still bring a failure of this time that sorts first.
    print_failures(is_live_ ? never : clock_);
    return got;
  }

  void take_line(Parcel& parcel, const logs::Line& line, std::optional<Time> stamp, bool may_hold = true) {
    try {
      if (!parcel.error) options_.reorder&& may_hold ? hold(parcel, line) : parcel.add(line, stamp);
    } catch (const InputError& error) {
      ++parcel.bad;
      if (!common_.skip_bad) parcel.error = error.diagnostic();
    }
  }

  void hold(Parcel& parcel, const logs::Line& line) {
    const Time time = parcel.time_of(line).value_or(latest_);
    if (time < later_by_reorder())
      line.fail(fmt::format("this line is {} behind an earlier one, which is more than --reorder",
                            duration_text(latest_ - time)));
    latest_ = std::max(latest_, time);
    held_.emplace(time, std::pair(std::string(line.text) + std::string(logs::line_padding + 1, '\n'), line));
  }

  Time later_by_reorder() const {
    return latest_ < -never + *options_.reorder ? -never : latest_ - *options_.reorder;
  }

  /// Lets the held lines through whose time is `until` or less.
  void release_held(Time until) {
    if (!options_.reorder) return;
    Parcel& parcel = parcels_[0];
    const std::optional<Diagnostic> error = parcel.error;
    bad_ += parcel.bad;
    for (parcel.clear(); !held_.empty() && held_.begin()->first <= until && !is_full_; parcel.clear()) {
      const std::string* const file = held_.begin()->second.second.file;
      for (auto next = held_.begin();
           next != held_.end() && next->first <= until && next->second.second.file == file;
           next = held_.erase(next)) {
        auto& [text, line] = next->second;
        take_line(parcel, {{text.data(), line.text.size()}, file, line.number, line.form}, {}, false);
      }
      dispatch(1);
    }
    if (error) throw InputError(*error);
  }

  void drop_lines_out_of_order(Parcel& parcel) {
    std::vector<Arrival>& arrivals = parcel.arrivals;
    if (!arrivals.empty() && (!parcel.is_sorted || arrivals.front().time < clock_)) {
      std::size_t kept = 0;
      for (std::uint64_t dropped = 0; const Arrival arrival : arrivals) {
        if (arrival.time >= clock_) {
          clock_ = (arrivals[kept++] = arrival).time;
        } else if (!common_.skip_bad) {
          parcel.error = logs::Line{{}, parcel.file, arrival.line}.diagnostic(
              fmt::format("time goes backwards here, by {}", duration_text(clock_ - arrival.time)),
              "--reorder DURATION sorts so much disorder");
          break;
        } else if (std::exchange(dropped, arrival.line) != arrival.line) {
          ++parcel.bad;
          parcel.events -= arrival.chart != none ? 1 : 0;
        }
      }
      arrivals.resize(kept);
    }
    if (!arrivals.empty()) clock_ = arrivals.back().time;
  }

  void dispatch(std::size_t count) {
    std::optional<Diagnostic> error;
    for (std::size_t i = 0; i < count; ++i) {
      Parcel& parcel = parcels_[i];
      drop_lines_out_of_order(parcel);
      events_ += parcel.events;
      skipped_ += parcel.skipped;
      keyed_ += parcel.keyed;
      bad_ += parcel.bad;
      if ((error = parcel.error)) count = i + 1;
    }
    in_parallel(count == 0 ? 0 : shards_.size(), [&](std::size_t shard) {
      for (std::size_t i = 0; i < count; ++i)
        if (!shards_[shard].take(parcels_[i])) return void(is_full_ = true);  // then there is one shard
    });
    if (error && !is_full_) throw InputError(*error);
  }

  void print_failures(Time before) {
    for (Shard& shard : shards_)
      std::ranges::move(std::exchange(shard.failures, {}), std::back_inserter(waiting_));
    const auto later = std::stable_partition(
        waiting_.begin(), waiting_.end(), [before](const FailureReport& one) { return one.time < before; });
    std::stable_sort(waiting_.begin(), later, [this](const FailureReport& a, const FailureReport& b) {
      return std::tie(a.time, charts_[a.chart].name, a.key) < std::tie(b.time, charts_[b.chart].name, b.key);
    });
    std::string text;
    for (auto failure = waiting_.begin(); failure != later; ++failure) {
      text += failure->json;
      if (first_failures_[failure->chart].empty())
        first_failures_[failure->chart] = fmt::format(
            "{}{} (last event at {})", failure->message,
            failure->key.empty() ? "" : ", first for the key " + failure->key, failure->last_event);
      if (std::string& scenario = failure->scenario; !scenario.empty() && scenario_count_ < most_scenarios)
        scenarios_ += scenario.replace(scenario.find('@'), 1, fmt::format("failure_{}", ++scenario_count_));
    }
    waiting_.erase(waiting_.begin(), later);
    if (!text.empty()) session_.console().print(text);
    session_.console().check_output();
  }

  /// Why the log, in which no instance failed, does not show that the assertion holds; else empty.
  std::string doubt_about(std::size_t chart, const Totals& own) {
    Doubts& doubts = shards_.front().doubts[chart];
    for (std::size_t other = 1; other < shards_.size(); ++other) doubts.merge(shards_[other].doubts[chart]);
    if (std::string reason = doubts.reason(); !reason.empty()) return reason;
    if (own.passed + own.pending == 0 && (own.ignored == 0 || !only_forbids(charts_[chart])))
      return fmt::format("nothing was judged, as {}", own.ignored != 0 ? "no event fired a rule"
                                                      : events_ != 0   ? "the log has none of its events"
                                                      : bad_ != 0      ? "each event's line is bad"
                                                                       : "no line names an event");
    if (!empty_run_.empty())
      return fmt::format("nothing was judged in {}, which has no known event", empty_run_);
    if (common_.require_finished && own.pending != 0)
      return show_count(own.pending, "instance") + " did not finish";
    return {};
  }

  int conclude(const std::string& cut_short) {
    Result& result = session_.result();
    Totals all;
    for (std::size_t chart = 0; chart < charts_.size(); ++chart) {
      Totals own;
      for (const Shard& shard : shards_)
        for (const auto member : {&Totals::ignored, &Totals::passed, &Totals::failed, &Totals::pending}) {
          own.*member += shard.totals[chart].*member;
          all.*member += shard.totals[chart].*member;
        }
      PropertyResult property{.kind = "assert",
                              .name = charts_[chart].name,
                              .message = first_failures_[chart],
                              .reason = cut_short};
      if (cut_short.empty() && own.failed == 0) property.reason = doubt_about(chart, own);
      property.verdict = own.failed != 0           ? Verdict::violated
                         : property.reason.empty() ? Verdict::holds
                                                   : Verdict::unknown;
      if (property.verdict == Verdict::unknown)
        session_.console().complain(fmt::format("{} is unknown: {}\n", property.name, property.reason));
      result.properties.push_back(std::move(property));
    }
    const Json::Object summary{{"events", events_},    {"skipped", skipped_},  {"ignored", all.ignored},
                               {"passed", all.passed}, {"failed", all.failed}, {"pending", all.pending},
                               {"bad", bad_}};
    session_.console().remark(summary_line(summary));
    result.extra.emplace_back("summary", summary);
    if (!options_.scenario_file.empty())
      write_file(options_.scenario_file,
                 with_checksum(ScenarioText::heading(charts_.front()) + scenarios_, OutputKind::scenarios));
    if (!options_.scenario_file.empty() &&
        scenario_count_ < std::min<std::uint64_t>(all.failed, most_scenarios))
      session_.warn({.message = "some failures have no scenario, as their first events are forgotten",
                     .hint = "raise --history"});
    return exit_code::of(result.verdict());
  }

  Session& session_;
  const MonitorOptions& common_;
  const ChartMonitorOptions& options_;
  const logs::Fields fields_;
  const std::vector<Chart> charts_;
  const unsigned threads_;
  engine::ThreadPool pool_;
  std::vector<logs::Block> blocks_;
  std::deque<Parcel> parcels_;
  std::deque<Shard> shards_;
  std::vector<std::string> first_failures_;
  const bool is_live_;

  const Steady::time_point steady_start_ = Steady::now();
  const Time wall_start_ =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  Time clock_ = -never;
  /// For --reorder: the lines that are not let through yet, each with its padded text, and the greatest time.
  std::multimap<Time, std::pair<std::string, logs::Line>> held_;
  Time latest_ = -never;

  std::vector<FailureReport> waiting_;
  std::string scenarios_;
  std::size_t scenario_count_ = 0;
  std::uint64_t events_ = 0, skipped_ = 0, keyed_ = 0, bad_ = 0;
  std::string empty_run_;
  bool is_full_ = false;
};

}  // namespace

int monitor_charts(Session& session, const MonitorOptions& common, const ChartMonitorOptions& options) {
  return ChartMonitor(session, common, options).run();
}

}  // namespace trawl::msc
