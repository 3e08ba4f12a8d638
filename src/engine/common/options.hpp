#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trawl/model.hpp"

namespace trawl::engine {

using Clock = std::chrono::steady_clock;

/// What a search can run into.
enum class Fault : std::uint8_t { assertion, deadlock, error, violation };
inline constexpr std::array all_faults{Fault::assertion, Fault::deadlock, Fault::error, Fault::violation};

template <class T>
struct PerFault {
  std::array<T, all_faults.size()> values{};

  [[nodiscard]] T& operator[](Fault fault) { return values[static_cast<std::size_t>(fault)]; }
  [[nodiscard]] const T& operator[](Fault fault) const { return values[static_cast<std::size_t>(fault)]; }
  friend bool operator==(const PerFault&, const PerFault&) = default;
};

enum class Reaction : std::uint8_t {
  stop,    ///< find a trace, and end the search with this level
  report,  ///< find a trace to the first one, and go on
  ignore,
};

enum class StoreKind : std::uint8_t { automatic, packed, compact, flat, tree, fingerprint, bitstate };
/// How the successors of packed states are made. No result depends on it.
enum class Stepping : std::uint8_t {
  automatic,   ///< whichever way is measured to be faster
  remembered,  ///< from tables of earlier steps
  columns,     ///< by vector instructions wherever a step can be put so, and else as `remembered`
  ordinary,    ///< by the model's Stepper, on bytes
};
/// When old keys leave the table. No result depends on it.
enum class Folding : std::uint8_t {
  when_due,  ///< as the StoreKind says
  always,    ///< after each part of each level
  on_disk,   ///< likewise, and straight to files
};
enum class Strategy : std::uint8_t { breadth_first, swarm };

/// What stopped a search or a pass before its end. Where ranks differ, the later one in this list counts.
enum class Stop : std::uint8_t {
  none,         ///< nothing stopped it
  gave_up,      ///< nothing was left, but the model gave up on a step: edge_flag::gave_up
  state_limit,  ///< SearchOptions::max_states
  depth_limit,  ///< SearchOptions::max_depth
  time_limit,
  memory_limit,
  disk_limit,  ///< the files for what does not fit into memory cannot be written
  interrupted,
  asked,  ///< SearchOptions::on_milestone said so
  fault,  ///< one whose Reaction is `stop`
};

/// Counts are over all ranks.
struct Progress {
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t depth = 0;
  std::uint64_t frontier = 0;  ///< the states at `depth`
  std::uint64_t store_bytes = 0;
  double seconds = 0;
  double growth = 1;  ///< of a level against the one before, over the last few
  /// Of the rank that has used most of its memory for states, as of about a second ago.
  std::uint64_t fullest_bytes = 0;
  std::uint64_t fullest_budget = 0;
};

/// Where one search saves its work: periodically, and when a limit or an interrupt stops it. If the folder
/// holds a checkpoint, the search resumes from it, on any number of ranks and threads and with any exact
/// store. It throws InputError on all ranks, and changes nothing, if that is damaged or belongs to another
/// search.
struct CheckpointOptions {
  /// All ranks see it, and no other run uses it at the same time. It is made when it is first needed.
  std::string folder;
  /// Stands for the model, its property and its reductions.
  std::string key;
  /// From the end of one save to the first level end at which the next is due.
  std::chrono::milliseconds period = std::chrono::minutes(15);
  /// Called on all ranks when a save fails, as on a full disk. The last checkpoint stands, and the search
  /// goes on.
  std::function<void(const std::string& message)> on_failure;
};

struct SearchOptions {
  /// Per rank. 0: the cores that this rank may use.
  unsigned threads = 0;
  /// Bytes per rank. 0: this rank's share of what the cgroup, the scheduler or the machine leaves.
  std::uint64_t memory = 0;
  /// `memory` bounds the resident size of the whole process. Turn it off where searches share a process.
  bool memory_covers_process = true;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// The search ends at the first level end with more states than this. 0: no limit.
  std::uint64_t max_states = 0;
  /// The last level to expand. The states of the next are stored and counted.
  std::optional<std::uint64_t> max_depth;
  /// Once it is set on any rank, all ranks stop soon, also in the middle of a level.
  const std::atomic<bool>* interrupt = nullptr;

  PerFault<Reaction> reactions;
  /// Reads every Reaction::stop as Reaction::report.
  bool keep_going = false;
  /// Let depth-first scouts look for the faults that stop the search, at each milestone.
  bool scout = true;
  std::uint64_t seed = 0;
  StoreKind store = StoreKind::automatic;
  Stepping stepping = Stepping::automatic;
  Folding folding = Folding::when_due;
  /// For what does not fit into memory. Empty: the checkpoint's folder, or else a temporary one on a disk.
  std::string spill_folder;
  /// The most bytes that a rank's files there may take.
  std::uint64_t spill_limit = ~std::uint64_t{0};
  Strategy strategy = Strategy::breadth_first;
  std::optional<CheckpointOptions> checkpoint;

  /// Called about ten times a second, on any thread but one at a time. It must not use the Exchange. Inside
  /// a level, the counts are estimated from this rank's.
  std::function<void(const Progress&)> on_progress;
  /// Called on all ranks together between levels, every few milliseconds at most, while no Stepper is at
  /// work. It may use collectives. Every rank must set it, or none.
  std::function<void()> on_sync;
  /// Called like on_sync, but at the same levels on every machine: the first with `first_milestone` states,
  /// and then whenever the count has doubled. True, on all ranks alike, ends the search.
  std::function<bool(const Progress&)> on_milestone;
  std::uint64_t first_milestone = std::uint64_t{1} << 17;

  /// Packed states are first dealt to the ranks by their fields when there are this many.
  std::uint64_t first_balancing = std::uint64_t{1} << 14;

  /// For tests: only this many bits of a state's hash vary. No result may depend on it.
  unsigned hash_bits = 64;
};

struct Finding {
  /// It ends in the deadlock, or with the edge that has the flag; without choices, that is the initial edge.
  /// A choice past a partial expansion's edges means one of Stepper::expand_rest().
  Path path;
  /// No run of the Model that was searched has this fault sooner, as far as its reductions allow.
  bool shortest = true;

  friend bool operator==(const Finding&, const Finding&) = default;
};

struct RankStatistics {
  std::uint64_t states = 0;
  std::uint64_t store_bytes = 0;
  std::uint64_t bytes_sent = 0;
  /// Means over the rank's threads.
  double seconds_working = 0;
  double seconds_waiting = 0;
  double seconds_communicating = 0;
};

/// The same on every rank.
struct SearchResult {
  Stop stop = Stop::none;
  bool complete = false;  ///< every state that was stored has been expanded in full
  bool exact = true;      ///< the store took no state for another. Only complete and exact is a proof.
  /// From search_cycles(), with ModelTraits::may_put_off: a cycle consists of ample sets alone, so this is no
  /// proof.
  bool puts_off = false;
  /// Of an unfinished search, as they were when its last level began.
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t depth = 0;
  /// The states of each level, summed over `levels_per_sum` levels so that the list stays short.
  std::vector<std::uint64_t> level_sums;
  std::uint64_t levels_per_sum = 1;
  PerFault<std::optional<Finding>> findings;
  /// A byte per entry of Model::statements(), 1 if any thread of any rank executed it. Empty unless the
  /// model records coverage.
  std::vector<std::uint8_t> coverage;

  double seconds = 0;
  unsigned threads = 1;               ///< of rank 0
  StoreKind store = StoreKind::flat;  ///< what rank 0 used in the end
  std::uint64_t store_bytes = 0;      ///< summed over ranks
  std::uint64_t memory_limit = 0;     ///< of rank 0
  std::uint64_t resumed_states = 0;
  std::uint64_t spilled_bytes = 0;  ///< the most that was in files, summed over ranks
  std::string spill_folder;         ///< of rank 0, if it has asked for one
  double saving_seconds = 0;        ///< the part of `seconds` that went into checkpoints
  /// A limit or an interrupt stopped it, and its checkpoint holds all of its finished levels.
  bool saved = false;
  /// For a lossy store: the expected number of states that it took for others, not counting their successors.
  double expected_misses = 0;
  /// The states of each level's fullest rank against the mean, over the levels that this run expanded.
  double imbalance = 1;
  std::vector<RankStatistics> ranks;
};

}  // namespace trawl::engine
