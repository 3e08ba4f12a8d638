#pragma once

#include <deque>
#include <unordered_map>

#include "jobs/log/decoder.hpp"
#include "jobs/log/reader.hpp"
#include "jobs/log/sorter.hpp"

namespace trawl::logs {

/// Turns CSV, XES and OTLP into the JSON Lines that monitors read. Each line has the monitor's fields under
/// their paths, then the other entries of its record, and keeps the number of the line that it came from.
class Converter {
 public:
  /// The options must outlive it.
  explicit Converter(const ReaderOptions& options) : options_(options), fields_(*options.fields) {}

  /// Takes a piece of a file, once take() has returned false. All three throw InputError.
  void feed(const Block& piece);
  /// Ends the input, after which the sorted records can be taken.
  void finish();
  /// Fills the block with lines of one file. False if none is ready.
  [[nodiscard]] bool take(Block& block);
  /// Whether records are waiting to be sorted.
  [[nodiscard]] bool holds_records() const { return sorter_.has_value(); }

 private:
  using Chosen = std::array<const Record::Entry*, field_count>;
  using Ranks = std::array<std::optional<std::size_t>, field_count>;

  void finish_file();
  /// False if more of the file is needed.
  bool convert_next();
  void convert(Record record);
  [[nodiscard]] Chosen choose_fields(const Record& record);
  [[nodiscard]] std::string json_for(const Record& record, const Chosen& chosen);
  [[nodiscard]] std::string missing_event(const Record& record, const Chosen& chosen) const;
  void refuse_date_as_number(const Record& record, const Chosen& chosen);
  void add_step_to_name(Record& record, const Chosen& chosen) const;
  void sort_in(Converted converted, const Chosen& chosen);

  const ReaderOptions& options_;
  const Fields& fields_;
  const std::string* file_ = nullptr;
  Format format_ = Format::automatic;
  std::unique_ptr<Decoder> decoder_;
  std::string unread_;
  std::vector<Record> decoded_;
  std::size_t next_byte_ = 0, next_record_ = 0;
  std::unordered_map<std::string, Ranks> ranks_;
  LineParser parser_;

  std::deque<Converted> ready_;
  std::optional<Sorter> sorter_;
  bool is_finished_ = false;
  bool has_seen_a_time_ = false;

  /// What the times of a file say about the direction in which it is written.
  struct Direction {
    std::optional<Nanoseconds> time;
    std::optional<std::string> key;
    bool rises = false, falls_within_a_case = false;
    std::uint64_t first_tie = 0;
  };
  Direction direction_;
};

}  // namespace trawl::logs
