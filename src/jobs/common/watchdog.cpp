#include "jobs/common/watchdog.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <ctime>
#include <mutex>

#include "base/files.hpp"
#include "base/process.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/result_files.hpp"
#include "jobs/common/search_run.hpp"
#include "report/text.hpp"

namespace trawl {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t watch_mebibyte = 1 << 20;

/// Guards the two below, and the members of the watchdog that change.
std::mutex watch_mutex;
Watchdog* current_watchdog = nullptr;
unsigned exemptions = 0;
/// Relaxed: it is advice, and guards no data.
std::atomic<bool> memory_short = false;

/// Memory grows between two looks, so the process ends somewhat below the limit. A limit too small for the
/// program itself still leaves room to read a small model.
std::uint64_t threshold_below(std::uint64_t limit) {
  return std::max(limit - std::min(limit / 8, 128 * watch_mebibyte), memory_in_use() + 16 * watch_mebibyte);
}

Seconds processor_time_so_far() { return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

}  // namespace

Watchdog::Watchdog(Session& session, Settings settings)
    : session_(session),
      settings_(std::move(settings)),
      is_root_(session.is_root()),
      limit_(session.options().search.memory != 0 ? session.options().search.memory
                                                  : engine::default_memory(session.exchange())),
      threshold_(threshold_below(limit_)),
      known_(session.result()) {
  if (settings_.watches_signals) catch_interrupts();
  limit_memory_of_commands(threshold_, [this] {
    const std::scoped_lock lock(watch_mutex);
    end_process(engine::Stop::memory_limit);
  });
  const std::scoped_lock lock(watch_mutex);
  current_watchdog = this;
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

Watchdog::~Watchdog() {
  limit_memory_of_commands(UINT64_MAX, {});
  const std::scoped_lock lock(watch_mutex);
  current_watchdog = nullptr;
}

void Watchdog::note(const Result& result, const PropertyResult* verdict) {
  const std::scoped_lock lock(watch_mutex);
  if (current_watchdog == nullptr) return;
  Result& known = current_watchdog->known_;
  known.model = result.model;
  if (verdict == nullptr) return;
  // A replay needs the record of the input.
  if (verdict->trace) known.extra = result.extra;
  if (verdict->verdict == Verdict::violated)
    std::erase_if(known.properties, [&](const PropertyResult& earlier) {
      return earlier.name == verdict->name && earlier.kind == verdict->kind;
    });
  known.properties.push_back(*verdict);
}

bool Watchdog::memory_is_short() { return memory_short.load(std::memory_order_relaxed); }

Watchdog::Exemption::Exemption() {
  const std::scoped_lock lock(watch_mutex);
  ++exemptions;
}

Watchdog::Exemption::~Exemption() {
  const std::scoped_lock lock(watch_mutex);
  --exemptions;
  memory_short.store(false, std::memory_order_relaxed);
  if (current_watchdog != nullptr) current_watchdog->overdue_.reset();
}

void Watchdog::watch(const std::stop_token& stop) {
  std::condition_variable_any never;
  std::unique_lock lock(watch_mutex);
  while (current_watchdog == this) {
    const std::uint64_t used = memory_in_use();
    memory_short.store(exemptions == 0 && used > threshold_ - threshold_ / 8, std::memory_order_relaxed);
    if (exemptions == 0) {
      if (used > threshold_) end_process(engine::Stop::memory_limit);
      const bool late = session_.deadline() && std::chrono::steady_clock::now() >= *session_.deadline();
      if (settings_.watches_signals && (late || interrupt_flag()) && has_had_its_grace())
        end_process(interrupt_flag() ? engine::Stop::interrupted : engine::Stop::time_limit);
    }
    // No thread touches much more than this in a millisecond.
    const std::uint64_t milliseconds = (threshold_ - std::min(used, threshold_)) / (8 * watch_mebibyte);
    never.wait_for(lock, stop, std::chrono::milliseconds(std::clamp<std::uint64_t>(milliseconds, 2, 50)),
                   [] { return false; });
  }
}

/// A command that is about to end by itself gives the fuller result. On a busy machine it gets longer for
/// that.
bool Watchdog::has_had_its_grace() {
  const auto now = std::chrono::steady_clock::now();
  if (!overdue_) overdue_ = {now, processor_time_so_far()};
  const auto waited = now - overdue_->since;
  return waited >= 3s || (waited >= 1s && processor_time_so_far() - overdue_->processor_time >= 500ms);
}

void Watchdog::end_process(engine::Stop why) {
  const bool is_memory = why == engine::Stop::memory_limit;
  PropertyResult rest{.kind = "limit", .name = "unfinished", .search = "preparation"};
  conclude(rest, {.stop = why, .memory_limit = limit_}, session_);
  if (why == engine::Stop::interrupted) rest.reason = "the run was interrupted";
  rest.reason += " outside a search";
  rest.advice.clear();
  if (why != engine::Stop::interrupted) rest.advice = {is_memory ? "Raise --memory." : "Raise --time."};
  known_.properties.push_back(rest);
  known_.searches.push_back({.name = rest.search, .stop = search_end_of(why)});
  int code = why == engine::Stop::interrupted && settings_.has_checkpoint ? exit_code::resumable
                                                                          : exit_code::of(known_.verdict());
  Console& console = session_.console();
  try {
    // Ranks mostly prepare alike, so rank 0 is about to end too, with a report, and the launcher then ends
    // the others. If it does not, it will be killed without one, and an older result must not stay.
    if (!is_root_) std::this_thread::sleep_for(is_memory ? 500ms : 5s);
    if (!is_root_ && settings_.claim_files) settings_.claim_files();
    abandon_drafts();
    write_brief_result_files(known_, session_.options(), console);
  } catch (const std::exception& error) {
    console.complain(render({.message = error.what()}, "error"));
    code = exit_code::failure;
  }
  if (is_root_ && settings_.prints_verdicts)
    print_verdict(console, rest);
  else
    Console({}).complain(render({.message = rest.reason}, "error"));
  ::_exit(code);
}

}  // namespace trawl
