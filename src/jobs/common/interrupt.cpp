#include "jobs/common/interrupt.hpp"

#include <csignal>
#include <cstdint>
#include <ctime>

namespace trawl {
namespace {

std::atomic<bool> interrupt_seen = false;
std::atomic<bool> hangup_seen = false;
std::atomic<std::int64_t> first_ctrl_c_ms = 0;

void note_interrupt(int signal) {
  if (signal == SIGHUP) hangup_seen = true;
  interrupt_seen = true;
  if (signal != SIGINT) return;
  timespec clock{};
  ::clock_gettime(CLOCK_MONOTONIC, &clock);
  const std::int64_t now_ms = clock.tv_sec * 1000 + clock.tv_nsec / 1'000'000;
  // timeout(1) and launchers signal both a process and its group. Nobody types that fast.
  constexpr std::int64_t echo_ms = 250;
  std::int64_t first_ms = 0;
  if (first_ctrl_c_ms.compare_exchange_strong(first_ms, now_ms) || now_ms - first_ms < echo_ms) return;
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
}

void catch_signal(int signal) {
  struct sigaction action {};
  action.sa_handler = note_interrupt;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGXCPU}) catch_signal(signal);
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) catch_signal(SIGHUP);
}

void catch_scheduler_warning() { catch_signal(SIGUSR1); }

const std::atomic<bool>& interrupt_flag() { return interrupt_seen; }

bool has_hung_up() { return hangup_seen; }

}  // namespace trawl
