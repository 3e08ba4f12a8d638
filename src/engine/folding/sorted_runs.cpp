#include "engine/folding/sorted_runs.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "engine/folding/key_sort.hpp"

namespace trawl::engine {
namespace {

/// One read then costs little beside its copying, and stays in the second cache.
constexpr std::size_t run_block_bytes = 64 << 10;
constexpr std::size_t blocks_per_merge_buffer = 4;
constexpr std::uint64_t subtracting_tasks_per_thread = 4;
/// Neighbouring tasks both read the block where they meet.
constexpr std::uint64_t fewest_keys_of_subtracting_task = 4096;

}  // namespace

SortedRuns::Run::Run(SpillSpace& spill, std::size_t key_words)
    : file(spill), words(key_words), keys_per_block(run_block_bytes / sizeof(KeyWord) / key_words) {}

void SortedRuns::widen(std::size_t words) {
  if (words == words_) return;
  for (const Runs* const runs : {&finished_, &open_}) {
    for (const std::unique_ptr<Run>& run : *runs) {
      const std::size_t blocks = run->first_keys.size() / words_;
      run->first_keys.resize(blocks * words);
      widen_keys(run->first_keys.data(), blocks, words_, words);
    }
  }
  words_ = words;
}

void SortedRuns::append(Run& run, const KeyWord* keys, std::uint64_t count) const {
  run.file.append(std::as_bytes(std::span(keys, count * words_)));
  const std::size_t block = run.keys_per_block;
  for (std::uint64_t at = (block - run.count % block) % block; at < count; at += block)
    run.first_keys.insert(run.first_keys.end(), keys + at * words_, keys + (at + 1) * words_);
  run.count += count;
}

void SortedRuns::read(const Run& run, std::uint64_t first, std::uint64_t most,
                      std::vector<KeyWord>& keys) const {
  const std::uint64_t count = std::min(most, run.count - first);
  keys.resize(count * words_);
  run.file.read(first * run.words * sizeof(KeyWord),
                std::as_writable_bytes(std::span(keys.data(), count * run.words)));
  widen_keys(keys.data(), count, run.words, words_);
}

void SortedRuns::add(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner) {
  if (count == 0) return;
  widen(words);
  auto run = std::make_unique<Run>(spill_, words_);
  append(*run, keys, count);
  push(open_, std::move(run), runner);
}

void SortedRuns::finish_level(TaskRunner& runner) {
  for (std::unique_ptr<Run>& run : std::exchange(open_, {})) push(finished_, std::move(run), runner);
}

void SortedRuns::push(Runs& runs, std::unique_ptr<Run> run, TaskRunner& runner) const {
  for (; !runs.empty() && runs.back()->count <= 2 * run->count; runs.pop_back())
    run = merged(*runs.back(), *run, runner);
  runs.push_back(std::move(run));
}

std::unique_ptr<SortedRuns::Run> SortedRuns::merged(const Run& a, const Run& b, TaskRunner& runner) const {
  struct Side {
    const Run& run;
    std::uint64_t read = 0;
    std::vector<KeyWord> buffer;
    std::span<const KeyWord> left;
  };
  std::array<Side, 2> sides{Side{a}, Side{b}};
  auto both = std::make_unique<Run>(spill_, words_);
  for (std::vector<KeyWord> out; both->count < a.count + b.count;) {
    if (const Stop stop = runner.stop_due(); stop != Stop::none) throw StoreFailure{stop};
    std::array<std::size_t, 2> taken{};
    for (std::size_t s = 0; s < 2; ++s) {
      Side& side = sides[s];
      if (side.left.empty()) {
        read(side.run, side.read, blocks_per_merge_buffer * side.run.keys_per_block, side.buffer);
        side.read += side.buffer.size() / words_;
        side.left = side.buffer;
      }
      taken[s] = side.left.size() / words_;
    }
    // The buffer that ends first is taken whole, and of the other what comes before its end.
    if (taken[0] > 0 && taken[1] > 0) {
      const auto last = [&](std::size_t s) { return sides[s].left.last(words_).data(); };
      const std::size_t longer = key_less(last(0), last(1), words_) ? 1 : 0;
      taken[longer] = count_less(sides[longer].left.data(), taken[longer], last(1 - longer), words_);
    }
    out.resize((taken[0] + taken[1]) * words_);
    merge_keys(sides[0].left.data(), taken[0], sides[1].left.data(), taken[1], out.data(), words_);
    append(*both, out.data(), taken[0] + taken[1]);
    for (std::size_t s = 0; s < 2; ++s) sides[s].left = sides[s].left.subspan(taken[s] * words_);
  }
  return both;
}

template <class Words>
void SortedRuns::mark_held(const Run& run, const KeyWord* keys, std::uint64_t count, std::uint8_t* held,
                           std::vector<KeyWord>& block, Words words) const {
  // Few keys lie between two that are asked for, so a search in long strides and then in short ones beats
  // halving.
  constexpr std::size_t stride = 8;
  const std::size_t blocks = run.first_keys.size() / words;
  const auto first_key = [&](std::size_t number) { return run.first_keys.data() + number * words; };
  for (std::uint64_t i = count_less(keys, count, first_key(0), words); i < count;) {
    std::size_t next = count_less(first_key(0), blocks, keys + i * words, words);
    next += next < blocks && same_key(first_key(next), keys + i * words, words) ? 1 : 0;
    const std::uint64_t end =
        next == blocks ? count : i + count_less(keys + i * words, count - i, first_key(next), words);
    read(run, (next - 1) * run.keys_per_block, run.keys_per_block, block);
    // No key is greater than these, so no loop needs to test for the end.
    const std::size_t size = block.size();
    block.resize(size + stride * words, ~KeyWord{0});
    const KeyWord* old = block.data();
    for (; i < end; ++i) {
      const KeyWord* const key = keys + i * words;
      while (key_less(old + (stride - 1) * words, key, words)) old += stride * words;
      std::size_t less = 0;
#pragma GCC unroll 8
      for (std::size_t k = 0; k + 1 < stride; ++k) less += key_less(old + k * words, key, words) ? 1 : 0;
      old += less * words;
      const bool within = old < block.data() + size;
      const bool same = same_key(old, key, words);
      held[i] |= static_cast<std::uint8_t>(static_cast<unsigned>(same) & static_cast<unsigned>(within));
    }
  }
}

std::uint64_t SortedRuns::subtract(Seen where, KeyWord* keys, std::uint64_t count, std::size_t key_words,
                                   std::uint8_t* scratch, TaskRunner& runner) {
  const Runs& runs = where == Seen::in_open_level ? open_ : finished_;
  if (runs.empty()) return count;
  widen(key_words);
  const std::uint64_t tasks =
      std::min(subtracting_tasks_per_thread * blocks_.size(),
               (count + fewest_keys_of_subtracting_task - 1) / fewest_keys_of_subtracting_task);
  std::fill_n(scratch, count, 0);
  return with_key_words(words_, [&](auto words) {
    runner.for_tasks(tasks, [&](unsigned thread, std::uint64_t task) {
      const std::uint64_t begin = count * task / tasks;
      for (const std::unique_ptr<Run>& run : runs) {
        if (runner.stop_due() != Stop::none) return;
        mark_held(*run, keys + begin * words, count * (task + 1) / tasks - begin, scratch + begin,
                  blocks_[thread], words);
      }
    });
    if (const Stop stop = runner.stop_due(); stop != Stop::none) throw StoreFailure{stop};
    std::uint64_t kept = 0;
    for (std::uint64_t i = 0; i < count; ++i) {
      copy_key(keys + kept * words, keys + i * words, words);
      kept += 1 - scratch[i];
    }
    return kept;
  });
}

}  // namespace trawl::engine
