// Logs that are not made of lines are decoded into records, which are flat lists of named values.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobs/log/fields.hpp"

namespace trawl::logs {

struct Record {
  struct Entry {
    std::string name;
    std::optional<std::string> text;  ///< nothing for an empty cell
    /// The field that the format itself says it is.
    std::optional<Field> standard;
  };
  using Entries = std::vector<Entry>;
  Entries entries;
  std::uint64_t line = 0;
  Line::Form form = Line::Form::record;
  std::string fault;  ///< with Line::Form::fault
  /// Further entries, which it shares with the other events of its trace, span or resource.
  std::vector<std::shared_ptr<const Entries>> inherited;
};

/// So many events wait for the attributes of their trace or resource, which may be written after them.
inline constexpr std::size_t most_waiting_records = 10'000;

/// Reads one file, piece by piece. Both functions append the records that are complete, and throw InputError
/// if the rest of the file cannot be read.
class Decoder {
 public:
  virtual ~Decoder() = default;
  virtual void feed(std::string_view bytes, std::vector<Record>& out) = 0;
  virtual void finish(std::vector<Record>& out) = 0;
};

/// The arguments must outlive the decoders.
[[nodiscard]] std::unique_ptr<Decoder> csv_decoder(const std::string& file, const Fields& fields);
/// With `marks_cases`, a record of Line::Form::end_of_case follows each trace. Without it, traces of one name
/// get different keys.
[[nodiscard]] std::unique_ptr<Decoder> xes_decoder(const std::string& file, bool marks_cases);
[[nodiscard]] std::unique_ptr<Decoder> otlp_decoder(const std::string& file);

}  // namespace trawl::logs
