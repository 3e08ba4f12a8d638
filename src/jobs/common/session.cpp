#include "jobs/common/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "engine/net/collectives.hpp"
#include "engine/net/launch.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/watchdog.hpp"
#include "report/text.hpp"

namespace trawl {
namespace {

bool is_launched(const engine::Exchange& exchange) {
  const std::optional<engine::Launch> launch = engine::Launch::of_this_process();
  return exchange.size() > 1 || (launch && launch->has_pmi && !launch->is_interactive);
}

}  // namespace

Session::Session(std::string command, RunOptions options, engine::Exchange& exchange)
    : options_(std::move(options)),
      exchange_(exchange),
      console_({.silent = exchange.rank() != 0 || options_.silent,
                .results = options_.json != "-",
                .quiet = options_.quiet,
                .launched = is_launched(exchange)}),
      result_{.command = std::move(command), .ranks = static_cast<std::size_t>(exchange.size())} {
  if (options_.time)
    deadline_ =
        std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::microseconds>(*options_.time);
}

void Session::warn(const Diagnostic& warning) {
  if (std::ranges::any_of(result_.warnings, [&](const Diagnostic& given) {
        return given.place == warning.place && given.message == warning.message;
      }))
    return;
  result_.warnings.push_back(warning);
  console_.remark(render(warning, "warning"));
}

void Session::announce(PropertyResult property) {
  const auto known = std::ranges::find_if(result_.properties, [&](const PropertyResult& other) {
    return other.name == property.name && other.kind == property.kind;
  });
  const bool is_new = known == result_.properties.end();
  if (!is_new && (known->verdict == Verdict::violated || property.verdict != Verdict::violated)) return;
  print_verdict(console_, property);
  if (!options_.silent) Watchdog::note(result_, &property);
  (is_new ? result_.properties.emplace_back() : *known) = std::move(property);
}

std::string Session::on_root(const std::function<std::string()>& work) {
  if (exchange_.size() == 1) return work();
  std::string text;
  const auto failure = engine::first_failure<std::exception>(exchange_, [&] {
    if (is_root()) text = work();
  });
  if (failure && failure->is_input_error) throw InputError(failure->errors, failure->warnings);
  if (failure) throw SharedFailure(failure->message());
  engine::broadcast(exchange_, text, 0);
  return text;
}

engine::SearchOptions Session::search_options() {
  catch_interrupts();
  warn_about_cores();
  engine::SearchOptions search = options_.search;
  search.deadline = deadline_;
  search.interrupt = &interrupt_flag();
  result_.threads = search.threads != 0 ? search.threads : engine::default_threads(exchange_);
  return search;
}

engine::Stop Session::stop_due() {
  const engine::Stop mine = interrupt_flag() ? engine::Stop::interrupted
                            : deadline_ && std::chrono::steady_clock::now() >= *deadline_
                                ? engine::Stop::time_limit
                                : engine::Stop::none;
  return static_cast<engine::Stop>(
      exchange_.reduce(static_cast<std::uint64_t>(mine), engine::Reduce::greatest));
}

void Session::warn_about_cores() {
  const unsigned cores = engine::usable_cores();
  const unsigned threads = options_.search.threads;
  const auto neighbours = static_cast<unsigned>(exchange_.ranks_on_host());
  const unsigned machine = std::thread::hardware_concurrency();
  if (exchange_.any(is_launched(exchange_) && engine::affinity_cores() == 1 && threads != 1 &&
                    machine >= 2 * neighbours))
    warn({.message = "a rank is pinned to one core, although its machine has more to spare",
          .hint = "give mpirun --bind-to none, or srun --cpus-per-task=N"});
  else if (exchange_.any(threads > cores || (threads > 1 && machine != 0 && threads * neighbours > machine)))
    warn({.message = fmt::format("{} threads for each rank are more than there are cores for", threads),
          .hint = "without --threads and $TRAWL_THREADS, each rank takes the cores that it may use"});
}

}  // namespace trawl
