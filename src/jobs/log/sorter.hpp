#pragma once

#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/time.hpp"
#include "jobs/log/line.hpp"
#include "jobs/log/options.hpp"

namespace trawl::logs {

/// A record as a line of JSON, with its place.
struct Converted {
  struct Head {
    Nanoseconds time = 0;
    std::uint64_t line = 0;
    const std::string* file = nullptr;
    Line::Form form = Line::Form::record;
    Format format = Format::csv;
  };
  Head head;
  std::string text;
};

/// A stable merge sort by time. What does not fit in memory goes to a temporary file in sorted batches, which
/// are then merged through a heap. Its functions throw std::ios_base::failure if the disk is full.
class Sorter {
 public:
  void add(Converted record);
  /// Ends the adding. Nothing when all have been taken.
  [[nodiscard]] std::optional<Converted> take();

 private:
  struct Batch {
    std::streamoff next = 0, end = 0;
    std::vector<Converted> ahead;  ///< the earliest last
  };

  void sort_held();
  void spill();
  void read_ahead(Batch& batch);

  std::vector<Converted> held_;
  std::size_t held_bytes_ = 0;
  std::optional<TemporaryFolder> folder_;
  std::fstream file_;
  std::vector<Batch> batches_;
  std::vector<std::size_t> heap_;
  bool is_merging_ = false;
};

}  // namespace trawl::logs
