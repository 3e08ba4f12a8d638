#pragma once

#include <deque>

#include "jobs/log/line.hpp"
#include "lang/msc/interpreter.hpp"

namespace trawl::msc {

/// Appends the words of an event's arguments. `owner` names the event or record for messages. Its functions
/// throw InputError.
class ArgumentReader {
 public:
  ArgumentReader(const Chart& chart, const logs::Line& line, std::vector<Word>& words,
                 std::deque<std::string>& texts)
      : chart_(chart), line_(line), words_(words), texts_(texts) {}

  /// From an object or an array, which may be null.
  void read(const std::vector<Slot>& slots, const logs::Value* holder, std::string_view owner);
  /// From the members of the event itself. A record's fields have names such as `flight.seats`.
  void read_columns(const std::vector<Slot>& slots, const logs::Value& event, const std::string& prefix,
                    std::string_view owner);

 private:
  void read_value(const Slot& slot, const logs::Value& value, std::string_view owner);
  [[nodiscard]] std::optional<Word> scalar(Type type, const logs::Value& value);

  const Chart& chart_;
  const logs::Line& line_;
  std::vector<Word>& words_;
  std::deque<std::string>& texts_;
};

}  // namespace trawl::msc
