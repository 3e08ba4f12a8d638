#include "toolkits/msc/chart_arguments.hpp"

#include <fmt/core.h>

#include "jobs/log/dates.hpp"
#include "jobs/log/names.hpp"

namespace trawl::msc {
namespace {

/// An event's own attribute comes before that of its XES trace.
const logs::Value* column_named(const logs::Value& event, const std::string& name) {
  if (const logs::Value* const exact = event.find_path(name)) return exact;
  for (const char* const prefix : {"", "args.", "case:"})
    for (const logs::Value& member : event)
      if (member.name.starts_with(prefix) &&
          logs::has_same_letters(member.name.substr(std::strlen(prefix)), name))
        return &member;
  return nullptr;
}

}  // namespace

std::optional<Word> ArgumentReader::scalar(Type type, const logs::Value& value) {
  using Kind = logs::Value::Kind;
  // A cell has no type of its own, and an empty one is null.
  const bool is_cell = line_.form == logs::Line::Form::record && value.kind < Kind::array;
  const Kind wanted = type == string_type ? Kind::string : type == bool_type ? Kind::boolean : Kind::number;
  if (type >= first_record || (value.kind != wanted && !is_cell)) return {};
  if (type == string_type) return word_for(texts_.emplace_back(value.text));
  if (type == bool_type) {
    for (const char* const word : {"true", "1", "yes"})
      if (logs::is_respelling(value.text, word)) return 1;
    for (const char* const word : {"false", "0", "no"})
      if (logs::is_respelling(value.text, word)) return 0;
    return {};
  }
  const std::optional<Scaled> number = logs::scale_cell(value.text, type == int_type ? 1 : decimal_one);
  return number && (number->exact || type == decimal_type) ? std::optional(number->value) : std::nullopt;
}

void ArgumentReader::read_value(const Slot& slot, const logs::Value& value, std::string_view owner) {
  if (const std::optional<Word> word = scalar(slot.type, value)) return words_.push_back(*word);
  if (slot.type >= first_record && value.kind >= logs::Value::Kind::array) {
    const Record& record = chart_.records[slot.type - first_record];
    return read(record.fields, &value, record.name);
  }
  const bool is_shown = value.kind == logs::Value::Kind::number ||
                        (line_.form == logs::Line::Form::record && !value.text.empty());
  const bool is_fraction = is_shown && slot.type == int_type && logs::scale_cell(value.text, decimal_one);
  line_.fail(
      fmt::format("'{}' of {} has the type {}, which {} does not fit", slot.name, owner,
                  chart_.type_name(slot.type), is_shown ? value.text.substr(0, 40) : describe(value.kind)),
      is_fraction                               ? "declare it as a decimal"
      : value.text.find(',') != value.text.npos ? "write numbers without a separator for thousands"
                                                : "");
}

void ArgumentReader::read(const std::vector<Slot>& slots, const logs::Value* holder, std::string_view owner) {
  const bool is_list = holder != nullptr && holder->kind == logs::Value::Kind::array;
  logs::Value::Iterator next{is_list ? holder->begin() : logs::Value::Iterator{}};
  for (const Slot& slot : slots) {
    const logs::Value* const value = is_list             ? (next != holder->end() ? next.at : nullptr)
                                     : holder != nullptr ? holder->find(slot.name)
                                                         : nullptr;
    if (value == nullptr) line_.fail(fmt::format("'{}' of {} is missing", slot.name, owner));
    if (is_list) ++next;
    read_value(slot, *value, owner);
  }
  if (is_list && next != holder->end())
    line_.fail(fmt::format("{} takes {} value(s), and has more", owner, slots.size()));
}

void ArgumentReader::read_columns(const std::vector<Slot>& slots, const logs::Value& event,
                                  const std::string& prefix, std::string_view owner) {
  for (const Slot& slot : slots) {
    const std::string name = prefix + slot.name;
    if (slot.type >= first_record) {
      read_columns(chart_.records[slot.type - first_record].fields, event, name + '.', owner);
    } else if (const logs::Value* const value = column_named(event, name)) {
      read_value(slot, *value, owner);
    } else {
      line_.fail(fmt::format("'{}' of {} is missing", name, owner),
                 "it needs a column or an attribute of that name");
    }
  }
}

}  // namespace trawl::msc
