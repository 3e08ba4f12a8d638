#pragma once

#include <memory>

#include "jobs/log/line.hpp"
#include "jobs/log/options.hpp"

namespace re2 {
class RE2;
}

namespace trawl::logs {

struct Moment {
  Nanoseconds time = 0;
  bool is_date = false;
};

/// Where one monitor finds the fields of an event, and what their values mean. Any thread may use it.
class Fields {
 public:
  /// By Field, its name in JSON Lines unless the user says otherwise; empty if the monitor has no use for it.
  using Names = std::array<std::string_view, field_count>;

  /// Throws InputError for a bad pattern, and for a path to a field that the monitor has no use for.
  Fields(LogOptions options, const Names& names);

  [[nodiscard]] const LogOptions& options() const { return options_; }
  /// Empty if the log has no such field.
  [[nodiscard]] const std::string& path(Field field) const { return paths_[number_of(field)]; }
  /// Whether the user has said where it is.
  [[nodiscard]] bool is_promised(Field field) const {
    return options_.paths[number_of(field)] && !path(field).empty();
  }
  /// Null if it is missing or null.
  [[nodiscard]] const Value* find(const Value& object, Field field) const {
    const Value* const value = path(field).empty() ? nullptr : object.find_path(path(field));
    return value == nullptr || value->kind == Value::Kind::null ? nullptr : value;
  }
  /// Whether a member of this name is one of the fields.
  [[nodiscard]] bool is_read(std::string_view member) const;

  /// How well a column or attribute of this name fits the field: 0 is best, and nothing means not at all.
  [[nodiscard]] std::optional<std::size_t> rank(std::string_view name, Field field) const;
  /// For an object that lacks the field. Throws InputError if a member has another usual name for it.
  void refuse_misplaced(const Value& object, Field field, const Line& line) const;
  /// Throws InputError for a row whose key is an empty cell, which may stand for the key of the row above.
  void refuse_empty_key(const Value& object, const Line& line) const;
  /// Whether the event may be taken to have any party at this end, which it does not name. Throws likewise.
  [[nodiscard]] bool leaves_party_open(const Value& object, Field end, const Line& line) const;

  /// The name of an event, a party or a status, after `--rename`.
  [[nodiscard]] std::string_view renamed(std::string_view name) const {
    const auto found = options_.renamed.find(name);
    return found == options_.renamed.end() ? name : found->second;
  }
  [[nodiscard]] bool hides(std::string_view event) const { return !hidden_.empty() && matches_hidden(event); }

  /// A number or a date.
  [[nodiscard]] std::optional<Moment> moment(std::string_view text) const;
  /// What to do about a text that is no moment().
  [[nodiscard]] static std::string time_advice(std::string_view text);

 private:
  [[nodiscard]] bool matches_hidden(std::string_view event) const;

  LogOptions options_;
  std::array<std::string, field_count> paths_;
  std::vector<std::shared_ptr<const re2::RE2>> hidden_;
};

/// As in `--field`.
[[nodiscard]] std::string_view name_of(Field field);
/// Whether a column of this name is taken for the field without `--field`.
[[nodiscard]] bool is_usual_name(std::string_view name, Field field);

}  // namespace trawl::logs
