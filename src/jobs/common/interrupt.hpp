#pragma once

#include <atomic>

namespace trawl {

/// From now on INT, TERM, USR1, XCPU and, unless it is ignored as under nohup, HUP only set interrupt_flag().
/// Schedulers repeat their signals, so repeats are harmless, but a second Ctrl-C ends the program at once.
void catch_interrupts();
/// USR1 alone: a scheduler's warning may come before a command has started.
void catch_scheduler_warning();

[[nodiscard]] const std::atomic<bool>& interrupt_flag();
/// Whether HUP has been caught.
[[nodiscard]] bool has_hung_up();

}  // namespace trawl
