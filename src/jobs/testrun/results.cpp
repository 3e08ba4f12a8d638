#include "jobs/testrun/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "engine/net/collectives.hpp"
#include "jobs/common/interrupt.hpp"

namespace trawl::testrun {
namespace {

constexpr std::size_t most_faults_listed = 1000;
constexpr std::size_t most_faults_printed = 10;
constexpr std::size_t most_steps_printed = 30;

std::string headline(const TestResult& result) {
  return result.step == 0 ? "at the start: " + result.message
                          : fmt::format("step {}: {}", result.step, result.message);
}

std::string numbered_trace(const TestResult& result, std::size_t most, std::string_view indent) {
  const std::size_t first = result.trace.size() - std::min(most, result.trace.size());
  std::string text = first == 0 ? "" : fmt::format("{}     ...\n", indent);
  for (std::size_t i = first; i < result.trace.size(); ++i)
    text += fmt::format("{}{:>4} {}\n", indent, i + 1, printable(result.trace[i]));
  return text;
}

Json::Object result_json(const TestResult& result) {
  return {{"id", result.id},           {"outcome", outcome_names[static_cast<std::size_t>(result.outcome)]},
          {"seconds", result.seconds}, {"step", result.step},
          {"message", result.message}, {"trace", result.trace},
          {"stderr", result.errors}};
}

TestResult result_from(const Json& json) {
  const auto outcome = std::ranges::find(outcome_names, json["outcome"].string()) - outcome_names.begin();
  return {json["id"].string(),    static_cast<Outcome>(outcome), json["seconds"].number(),
          json["step"].count(),   json["message"].string(),      json["trace"].strings(),
          json["stderr"].string()};
}

JunitCase junit_case(const std::string& model, const TestResult& result) {
  using End = JunitCase::End;
  constexpr std::array ends{End::passed, End::failure, End::skipped, End::error};
  return {model,
          result.id,
          result.seconds,
          ends[static_cast<std::size_t>(result.outcome)],
          result.outcome == Outcome::pass ? "" : headline(result),
          numbered_trace(result, SIZE_MAX, ""),
          result.errors};
}

}  // namespace

void Results::add(const std::string& group, TestResult result) {
  const std::lock_guard lock(mutex_);
  ++counts_[static_cast<std::size_t>(result.outcome)];
  const bool keeps_all = !session_.options().junit.empty();
  if (keeps_all || result.outcome != Outcome::pass) kept_.emplace_back(group, std::move(result));
  if (!keeps_all && kept_.size() >= 2 * most_faults_listed) keep_first_faults();

  if (const auto now = std::chrono::steady_clock::now(); now >= next_progress_) {
    next_progress_ = now + Milliseconds(100);
    const auto [passed, failed, inconclusive, errors] = counts_;
    session_.console().progress(
        fmt::format("{} of {}: {} failed, {}", show_count(passed + failed + inconclusive + errors),
                    show_count(planned_, "test"), show_count(failed), show_count(errors, "error")));
  }
}

/// Failures come first and short ones before long, as they are the easiest to understand.
void Results::keep_first_faults() {
  std::erase_if(kept_, [](const Entry& entry) { return entry.second.outcome == Outcome::pass; });
  std::ranges::sort(kept_, {}, [](const Entry& entry) {
    const TestResult& result = entry.second;
    return std::tuple(result.outcome == Outcome::inconclusive, result.outcome, result.step,
                      std::string_view(result.id));
  });
  kept_.resize(std::min(kept_.size(), most_faults_listed));
}

void Results::gather() {
  engine::Exchange& exchange = session_.exchange();
  exchange.all_reduce(counts_, engine::Reduce::sum);
  Json::Array mine;
  if (!session_.is_root())
    for (const auto& [group, result] : kept_) mine.emplace_back(Json::Array{group, result_json(result)});
  for (const std::string& text : engine::gather_on_first(exchange, Json(std::move(mine)).compact())) {
    const Json entries = Json::parse(text);
    for (const Json& entry : entries.array())
      kept_.emplace_back(entry.array()[0].string(), result_from(entry.array()[1]));
  }
}

void Results::print_fault(const TestResult& result, const std::string& repeat) const {
  Console& console = session_.console();
  const Tone tone = result.outcome == Outcome::fail ? Tone::bad : Tone::doubtful;
  console.print(fmt::format(
      "\n{} {}, {}\n{}", console.paint(tone, outcome_names[static_cast<std::size_t>(result.outcome)]),
      printable(result.id), printable(headline(result)), numbered_trace(result, most_steps_printed, "")));
  constexpr std::size_t most_error_bytes = 800;
  std::string_view errors = result.errors;
  errors.remove_prefix(errors.size() - std::min(errors.size(), most_error_bytes));
  while (!errors.empty()) {
    const std::string_view line = errors.substr(0, errors.find('\n'));
    console.print(fmt::format("  stderr: {}\n", printable(line)));
    errors.remove_prefix(std::min(line.size() + 1, errors.size()));
  }
  if (!repeat.empty()) console.print(fmt::format("  again: {}\n", printable(repeat)));
}

int Results::conclude(const std::string& cut_short,
                      const std::function<std::string(const TestResult&)>& repeat) {
  const bool interrupted = !cut_short.empty();
  session_.console().clear_progress();
  gather();
  Result& result = session_.result();
  if (!session_.options().junit.empty()) {
    std::ranges::sort(kept_, {}, [](const Entry& entry) { return std::tie(entry.first, entry.second.id); });
    for (const auto& [group, test] : kept_) {
      if (result.test_suites.empty() || result.test_suites.back().name != group)
        result.test_suites.push_back({group});
      result.test_suites.back().cases.push_back(junit_case(result.model, test));
    }
    if (interrupted)
      result.test_suites.push_back(
          {"trawl test", {{result.model, "run", 0, JunitCase::End::error, cut_short}}});
  }
  keep_first_faults();

  const auto [passed, failed, inconclusive, errors] = counts_;
  const std::uint64_t total = passed + failed + inconclusive + errors;
  const std::string tally = fmt::format("{}: {} passed, {} failed, {} inconclusive, {}",
                                        show_count(total, "test"), show_count(passed), show_count(failed),
                                        show_count(inconclusive), show_count(errors, "error"));
  PropertyResult property{.kind = "tests", .name = "tests", .verdict = Verdict::holds};
  if (failed != 0) {
    property.verdict = Verdict::violated;
    property.message = tally;
  } else if (errors != 0 || interrupted || passed == 0) {
    property.verdict = Verdict::unknown;
    property.reason = interrupted   ? cut_short
                      : errors != 0 ? tally
                      : total == 0  ? "there were no tests to run"
                                    : "no test passed, as each was inconclusive";
  }
  result.properties.push_back(property);

  Json::Object summary;
  for (std::size_t i = 0; i < counts_.size(); ++i) summary.emplace_back(outcome_names[i], counts_[i]);
  result.extra.emplace_back("summary", std::move(summary));
  Json::Array listed;
  for (const auto& [group, test] : kept_) {
    listed.emplace_back(result_json(test));
    if (!session_.options().report.empty()) result.page_data.emplace_back("again", repeat(test));
    if (listed.size() <= most_faults_printed && (test.outcome != Outcome::inconclusive || total == 1))
      print_fault(test, listed.size() == 1 ? repeat(test) : "");
  }
  result.extra.emplace_back("not_passed", std::move(listed));

  Console& console = session_.console();
  const Tone tone = failed != 0 ? Tone::bad : property.reason.empty() ? Tone::good : Tone::doubtful;
  if (failed + errors > most_faults_printed)
    console.print(fmt::format("\n... and {} more; --junit FILE lists them all\n",
                              show_count(failed + errors - most_faults_printed)));
  console.print(fmt::format("{}{}{}\n", failed + errors != 0 ? "\n" : "",
                            interrupted ? "Not finished: " + printable(cut_short) + '\n' : "",
                            console.paint(tone, tally)));
  if (passed + failed + errors == 0 && !interrupted)
    console.complain(fmt::format("the result is unknown: {}\n", property.reason));
  return failed == 0 && errors != 0 ? exit_code::failure : exit_code::of(property.verdict);
}

bool run_jobs(Session& session, unsigned jobs,
              const std::function<void(unsigned job, const std::atomic<bool>& stop)>& work) {
  catch_interrupts();
  session.result().threads = jobs;
  std::atomic<bool> stop = false;  // guards nothing: `first` is read only after the threads are joined
  std::exception_ptr first;
  {
    const OrphanKeeper keeper;
    std::vector<std::jthread> threads;
    for (unsigned job = 0; job < jobs; ++job)
      threads.emplace_back([&, job] {
        try {
          work(job, stop);
        } catch (const Interrupted&) {
          stop = true;
        } catch (...) {
          static std::mutex guard;
          const std::lock_guard lock(guard);
          if (!first) first = std::current_exception();
          stop = true;
        }
      });
  }
  engine::fail_together(session.exchange(), [&] {
    if (first) std::rethrow_exception(first);
  });
  return session.exchange().any(stop);
}

}  // namespace trawl::testrun
