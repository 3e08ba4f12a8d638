// From lines of a log to the messages of assertions.

#pragma once

#include <deque>

#include "jobs/log/reader.hpp"
#include "lang/msc/interpreter.hpp"

namespace trawl::msc {

inline constexpr logs::Fields::Names field_names{"time", "key", "event", "from", "to", "args"};

/// One line as one assertion sees it. A line that none knows has one of these too, which only moves the
/// clock.
struct Arrival {
  Time time = 0;
  std::uint64_t line = 0;
  std::uint64_t hash = 0;  ///< of the key and the assertion
  std::uint32_t key = 0, key_size = 0;
  std::uint32_t arguments = 0;
  Index chart = none;
  Index event = none, from = none, to = none;
  bool is_dated = false;
  /// It has no key, but one was promised or might be in a field that is not read.
  bool may_have_key = false;
  /// The name of a party that is no task, at an end where some rule names one.
  const std::string* stranger = nullptr;
};

/// The arrivals of some lines of one file. It is filled by one thread, and then read by all.
class Parcel {
 public:
  Parcel(const std::vector<Chart>& charts, const logs::Fields& fields) : charts_(charts), fields_(fields) {}

  void clear();
  /// With `stamp`, the line's own time is not read. Throws InputError, and then adds nothing.
  void add(const logs::Line& line, std::optional<Time> stamp);
  /// Nothing for a line that needs none. Throws InputError.
  [[nodiscard]] std::optional<Time> time_of(const logs::Line& line);

  [[nodiscard]] std::string_view key_of(const Arrival& arrival) const {
    return {keys_.data() + arrival.key, arrival.key_size};
  }
  [[nodiscard]] ChartMessage message_of(const Arrival& arrival) const {
    return {arrival.event,
            arrival.from,
            arrival.to,
            {words_.data() + arrival.arguments, charts_[arrival.chart].events[arrival.event].words.size()}};
  }

  std::vector<Arrival> arrivals;
  const std::string* file = nullptr;
  bool is_sorted = true;
  std::uint64_t events = 0;   ///< lines that name one
  std::uint64_t skipped = 0;  ///< of those, the ones that no assertion declares
  std::uint64_t keyed = 0;    ///< messages that have a key
  std::uint64_t bad = 0;
  std::optional<Diagnostic> error;  ///< at which it ends

 private:
  [[nodiscard]] logs::Moment read_time(const logs::Value& value, const logs::Line& line) const;
  [[nodiscard]] Index read_party(const logs::Value& object, const logs::Line& line, std::size_t end,
                                 Arrival& arrival);
  [[nodiscard]] std::string_view read_key(const logs::Value& object, const logs::Line& line,
                                          Arrival& arrival);
  void refuse_unread_parties(const logs::Value& object, const logs::Line& line, const Arrival& arrival) const;
  [[nodiscard]] bool needs_no_time(const logs::Value& object, const logs::Line& line) const;
  void refuse_misread_event(const logs::Value& object, const logs::Line& line) const;
  void add_message(const logs::Value& object, const logs::Line& line, Arrival arrival);

  const std::vector<Chart>& charts_;
  const logs::Fields& fields_;
  logs::LineParser parser_;
  std::string keys_;
  std::vector<Word> words_;
  std::deque<std::string> texts_;
};

/// Appends the values, as the members of a JSON object, and takes them off the front of `words`.
void append_members(std::string& out, const Chart& chart, std::span<const Slot> slots,
                    std::span<const Word>& words);

}  // namespace trawl::msc
