#pragma once

#include <deque>

#include "base/prefetch.hpp"
#include "lang/msc/interpreter.hpp"

namespace trawl::msc {

/// One conversation.
struct Live {
  Instance instance;
  /// The last events, packed; `remembered` of them. The older half goes when there are twice enough.
  State history;
  std::size_t second_half = 0;
  std::uint32_t remembered = 0;
  bool has_forgotten = false;
  Index chart = 0;
  std::size_t heap_place = SIZE_MAX;
  std::uint64_t hash = 0;
  std::string key;
  // Where its last event stands.
  const std::string* file = nullptr;
  std::uint64_t line = 0;
};

/// The live instances of one thread, by key and by next deadline. A slot's memory serves one after another.
class LiveTable {
 public:
  [[nodiscard]] Live* find(std::uint64_t hash, Index chart, std::string_view key) const;
  /// One that is not in the table, until it is passed to insert().
  [[nodiscard]] Live& spare();
  void insert(Live& live);
  void erase(Live& live);

  /// `never` takes it out of the queue.
  void schedule(Live& live, Time deadline);
  [[nodiscard]] Time next_deadline() const { return heap_.empty() ? never : heap_.front().deadline; }
  [[nodiscard]] Live& next_due() const { return *heap_.front().live; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::vector<Live*> all() const;

  /// Starts to fetch what a later find() will need. Each stage needs the one before to have arrived.
  void prefetch(std::uint64_t hash, int stage) const {
    const Cell& cell = cells_[home(hash)];
    if (stage == 0) return prefetch_line(&cell);
    const Live* const live = cell.hash == hash ? cell.live : cells_[next(home(hash))].live;
    if (live == nullptr) return;
    if (stage == 1) prefetch_line(&live->key + 1);
    for (const std::size_t at : {0, 64, 128})
      prefetch_line((stage == 1 ? reinterpret_cast<const char*>(live)
                                : reinterpret_cast<const char*>(live->instance.words.data())) +
                    at);
    if (stage == 2) prefetch_line(live->history.data() + live->history.size());
  }

 private:
  struct Cell {
    std::uint64_t hash = 0;
    Live* live = nullptr;
  };
  struct Due {
    Time deadline;
    Live* live;
  };
  [[nodiscard]] std::size_t home(std::uint64_t hash) const { return hash & (cells_.size() - 1); }
  [[nodiscard]] std::size_t next(std::size_t at) const { return (at + 1) & (cells_.size() - 1); }
  void place(Cell cell);
  void sift(std::size_t at, Due due);

  std::vector<Cell> cells_{64};
  std::size_t size_ = 0;
  std::vector<Due> heap_;
  std::deque<Live> pool_;
  std::vector<Live*> free_;
};

}  // namespace trawl::msc
