#include "engine/store/folded_keys.hpp"

#include <algorithm>
#include <optional>

#include "engine/folding/key_filters.hpp"
#include "engine/folding/key_sort.hpp"

namespace trawl::engine {
namespace {

// How the budget is shared once keys are folded. Each is the budget divided by one part.
constexpr std::uint64_t budget_per_resident_chunks = 2;
/// What the log may grow by in one fold, and what it keeps in memory once it has a file.
constexpr std::uint64_t budget_per_log_buffer = 16;
/// The log goes to disk before the table gets smaller than this.
constexpr std::uint64_t budget_per_roomy_table = 4;
/// For remembered steps, the ends of levels, and the proviso's lists.
constexpr std::uint64_t budget_per_other_uses = 8;
/// With a smaller table, folds would come so often that the diagram is no longer worth its room.
constexpr std::uint64_t budget_per_smallest_table = 8;
constexpr std::uint64_t budget_per_lossy_filter = 2;

/// One task sorts a *piece*. A long one makes a smaller log, and a short one stays in the last cache.
constexpr std::uint64_t longest_piece = 1 << 20;
constexpr std::uint64_t shortest_piece = 1 << 14;

}  // namespace

FoldedKeys::FoldedKeys(MemoryBudget& budget, const StoreOptions& options, KeyOrder order)
    : budget_(budget),
      options_(options),
      runner_(*options.runner),
      order_(std::move(order)),
      log_(budget, *options.spill,
           options.folding == Folding::on_disk ? 0 : budget.total() / budget_per_resident_chunks,
           options.threads) {
  if (options.folding == Folding::on_disk) {
    runs_ = std::make_unique<SortedRuns>(*options.spill, options.threads);
  } else {
    auto diagram = std::make_unique<KeyDiagram>(budget, options.threads);
    diagram_ = diagram.get();
    old_ = std::move(diagram);
  }
}

std::uint64_t FoldedKeys::fold(KeyTable& table, const FoldPoint& point) {
  const StateId first = size();
  const Sortable all{table.keys(), table.turn_index_into_scratch(), table.size(), table.words()};
  if (all.scratch == nullptr) throw StoreFailure{Stop::memory_limit};
  const std::uint64_t finished = point.stored - std::min(point.stored, first);
  reorder(all.keys, all.count, all.words, false);
  try {
    if (runs_) {
      fold_onto_disk(all, finished, point);
    } else {
      fold_into_memory(table, all, finished, point);
    }
  } catch (const StoreFailure&) {
    // The log takes the finished levels at once, or not at all.
    table.drop_from(size() == first ? finished : 0);
    reorder(all.keys, table.size(), all.words, true);
    throw;
  }
  table.drop_from(0);
  if (point.is_last) return 0;
  const std::uint64_t log_buffer = budget_.total() / budget_per_log_buffer;
  if (options_.spill->limit != 0 && log_.resident_bytes() > 2 * log_buffer &&
      share_for_table(table) < budget_.total() / budget_per_roomy_table)
    log_.spill(log_buffer);
  if (diagram_ != nullptr && share_for_table(table) < budget_.total() / budget_per_smallest_table)
    replace_old_keys(table, point.stored);
  return share_for_table(table);
}

void FoldedKeys::reorder(KeyWord* keys, std::uint64_t count, std::size_t words, bool back) const {
  runner_.for_tasks((count + shortest_piece - 1) / shortest_piece, [&](unsigned, std::uint64_t task) {
    const std::uint64_t first = task * shortest_piece;
    (order_.*(back ? &KeyOrder::undo : &KeyOrder::apply))(keys + first * words,
                                                          std::min(shortest_piece, count - first), words);
  });
}

std::uint64_t FoldedKeys::piece_size(std::uint64_t count) const {
  return std::clamp(count / options_.threads + 1, shortest_piece, longest_piece);
}

void FoldedKeys::sort(const Sortable& all) const {
  std::vector<std::uint64_t> bounds{0};
  while (bounds.back() < all.count)
    bounds.push_back(std::min(all.count, bounds.back() + piece_size(all.count)));
  runner_.for_tasks(bounds.size() - 1, [&](unsigned, std::uint64_t task) {
    const Sortable piece = all.part(bounds[task], bounds[task + 1]);
    if (runner_.stop_due() == Stop::none) sort_keys(piece.keys, piece.scratch, piece.count, piece.words);
  });
  if (const Stop stop = runner_.stop_due(); stop != Stop::none) throw StoreFailure{stop};
  merge_runs(all.keys, all.scratch, std::move(bounds), all.words, runner_);
}

void FoldedKeys::log_level_by_level(const Sortable& all, const FoldPoint& point) {
  const StateId first = size();
  const std::uint64_t longest = piece_size(all.count);
  const auto end_of_run = [&](std::uint64_t begin, std::uint64_t end) {
    return std::min({point.next_boundary(first + begin) - first, begin + longest, end});
  };
  // A piece is one run of a level's keys, or many short ones.
  std::vector<std::uint64_t> bounds{0};
  for (std::uint64_t at = 0; at < all.count;) {
    const std::uint64_t end = end_of_run(at, all.count);
    if (at != bounds.back() && (end - at >= shortest_piece || end - bounds.back() > longest))
      bounds.push_back(at);
    if (end - at >= shortest_piece || end == all.count) bounds.push_back(end);
    at = end;
  }
  const auto for_pieces = [&](const auto& body) {
    runner_.for_tasks(bounds.size() - 1, [&](unsigned, std::uint64_t task) {
      if (runner_.stop_due() == Stop::none) body(bounds[task], bounds[task + 1]);
    });
    if (const Stop stop = runner_.stop_due(); stop != Stop::none) throw StoreFailure{stop};
  };
  const auto sort_part = [&](std::uint64_t begin, std::uint64_t end) {
    const Sortable part = all.part(begin, end);
    sort_keys(part.keys, part.scratch, part.count, part.words);
  };

  for_pieces([&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t next = begin; begin < end; begin = next)
      sort_part(begin, next = end_of_run(begin, end));
  });
  log_.append(all.keys, all.count, all.words, runner_);
  for_pieces([&](std::uint64_t begin, std::uint64_t end) {
    if (end_of_run(begin, end) < end) sort_part(begin, end);
  });
  merge_runs(all.keys, all.scratch, std::move(bounds), all.words, runner_);
}

void FoldedKeys::remember(const Sortable& sorted, bool finished) {
  if (runs_) {
    runs_->add(sorted.keys, sorted.count, sorted.words, runner_);
    if (finished) runs_->finish_level(runner_);
  } else {
    old_->add(sorted.keys, sorted.count, sorted.words, runner_);
    if (finished) old_->finish_level();
  }
}

void FoldedKeys::fold_into_memory(KeyTable& table, const Sortable& all, std::uint64_t finished,
                                  const FoldPoint& point) {
  const bool level_has_ended = point.stored >= size();
  log_level_by_level(all.part(0, finished), point);
  log_level_by_level(all.part(finished, all.count), point);
  // Handing pages back and getting them again takes time, so the table keeps them if it can.
  if (budget_.left() < all.count * all.words * sizeof(KeyWord) / 2) table.free_index();
  try {
    if (level_has_ended) remember(all.part(0, finished), true);
    remember(all.part(finished, all.count), false);
    if (diagram_ == nullptr || !diagram_->has_much_garbage()) return;
    if (budget_.left() < diagram_->bytes()) table.free_all();
    diagram_->collect_garbage();
  } catch (const StoreFailure& failure) {
    if (failure.stop != Stop::memory_limit) throw;
    replace_old_keys(table, point.stored);
  }
}

void FoldedKeys::fold_onto_disk(const Sortable& all, std::uint64_t finished, const FoldPoint& point) {
  const std::size_t words = all.words;
  const std::span<KeyWord> asked = point.in_question;
  reorder(asked.data(), asked.size() / words, words, false);

  // The table has keys of finished levels only if those were imported, or if nothing is folded yet.
  if (point.stored >= size()) {
    log_level_by_level(all.part(0, finished), point);
    remember(all.part(0, finished), true);
  }
  Sortable open = all.part(finished, all.count);
  auto* const marks = reinterpret_cast<std::uint8_t*>(open.scratch);
  sort(open);
  open.count = runs_->subtract(Seen::in_finished_level, open.keys, open.count, words, marks, runner_);
  with_key_words(words, [&](auto fixed) {
    for (std::size_t i = 0; i < asked.size() / words; ++i) {
      const std::size_t at = count_less(open.keys, open.count, &asked[i * words], fixed);
      if (at == open.count || !same_key(open.keys + at * words, &asked[i * words], fixed)) point.is_old(i);
    }
  });
  open.count = runs_->subtract(Seen::in_open_level, open.keys, open.count, words, marks, runner_);
  log_.append(open.keys, open.count, words, runner_);
  remember(open, false);
}

std::uint64_t FoldedKeys::share_for_table(const KeyTable& table) const {
  // The next fold may double the diagram.
  const std::uint64_t reserved = budget_.total() / budget_per_log_buffer +
                                 budget_.total() / budget_per_other_uses +
                                 (diagram_ != nullptr ? diagram_->bytes() : 0);
  const std::uint64_t spare = budget_.left() + table.bytes();
  return spare - std::min(spare, reserved);
}

void FoldedKeys::replace_old_keys(KeyTable& table, StateId stored) {
  table.free_all();
  const StoreKind kind = diagram_ != nullptr ? options_.requested : StoreKind::compact;
  forget_old_keys();
  // States that make no small diagram make no small log either.
  if (options_.spill->limit != 0) log_.spill(budget_.total() / budget_per_log_buffer);
  if (kind == StoreKind::fingerprint || kind == StoreKind::bitstate) {
    try {
      old_ = (kind == StoreKind::bitstate ? bitstate_filter : fingerprint_filter)(
          budget_, budget_.total() / budget_per_lossy_filter, options_.hash_bits);
      return refill(table.words(), stored);
    } catch (const StoreFailure& failure) {
      if (failure.stop != Stop::memory_limit) throw;
      old_.reset();
    }
  }
  runs_ = std::make_unique<SortedRuns>(*options_.spill, options_.threads);
  refill(table.words(), stored);
}

void FoldedKeys::refill(std::size_t words, StateId stored) {
  const std::size_t bytes = Region::largest_within(
      std::min(budget_.left() / 2, 2 * (size() + keys_per_chunk) * words * sizeof(KeyWord)));
  const std::uint64_t room = bytes / 2 / (words * sizeof(KeyWord));
  Region buffer(budget_, bytes);
  if (room == 0 || !buffer.grow_to(bytes)) throw StoreFailure{Stop::memory_limit};
  for (StateId first = 0; first < size();) {
    const Sortable some{buffer.data<KeyWord>(), buffer.data<KeyWord>() + room * words,
                        std::min(room, (first < stored ? stored : size()) - first), words};
    read(first, some.count, words, some.keys);
    if (runs_) sort(some);
    remember(some, first < stored);
    first += some.count;
  }
}

void FoldedKeys::read(StateId first, std::uint64_t count, std::size_t words, KeyWord* keys) const {
  if (count == 0) return;
  const std::uint64_t first_chunk = log_.chunk_with(first);
  std::vector<std::optional<KeyLog::Reader>> readers(options_.threads);
  runner_.for_tasks(
      log_.chunk_with(first + count - 1) + 1 - first_chunk, [&](unsigned thread, std::uint64_t task) {
        const IdRange ids = log_.ids_of(first_chunk + task);
        const StateId begin = std::max(ids.begin, first);
        if (!readers[thread]) readers[thread].emplace(log_);
        std::copy_n(readers[thread]->decode(first_chunk + task, words) + (begin - ids.begin) * words,
                    (std::min(ids.end, first + count) - begin) * words, keys + (begin - first) * words);
      });
}

const KeyDiagram* FoldedKeys::numbered_diagram() try {
  if (diagram_ == nullptr) return nullptr;
  diagram_->collect_garbage();
  return diagram_->number_keys() ? diagram_ : nullptr;
} catch (const StoreFailure&) {
  return nullptr;
}

void FoldedKeys::forget_old_keys() {
  earlier_misses_ = expected_misses();
  diagram_ = nullptr;
  old_.reset();
  runs_.reset();
}

}  // namespace trawl::engine
