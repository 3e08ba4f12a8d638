// From lines of a log to the labels of a model.

#pragma once

#include "jobs/log/reader.hpp"
#include "jobs/suite/pattern.hpp"

namespace trawl {

inline constexpr logs::Fields::Names model_field_names{"time", "key", "event", "", "", "args"};

struct ModelEvent {
  enum class Kind : std::uint8_t { event, skipped, end_of_case };
  Kind kind = Kind::event;
  std::optional<std::string> key;
  std::string name;
  /// The name and the arguments, if there are any, with a blank between each two.
  std::string with_arguments;
};

class ModelEventReader {
 public:
  /// `observed` has the values of `--observe`.
  ModelEventReader(const logs::Fields& fields, const std::vector<std::string>& observed);

  /// `format` is that of the line's file. Throws InputError.
  [[nodiscard]] ModelEvent read(const logs::Line& line, logs::Format format);
  /// Whether the file of the last line may hold several runs.
  [[nodiscard]] bool has_keys() const { return is_json_; }
  /// Before the first line of another reader.
  void start_run() { file_ = nullptr; }

 private:
  void read_object(const logs::Value& object, const logs::Line& line, logs::Format format, ModelEvent& event);
  [[nodiscard]] bool is_observed(std::string_view name) const;

  const logs::Fields& fields_;
  suite::Patterns prints_;  ///< of `--observe print=REGEX`
  suite::Patterns others_;  ///< the form of the other events that are observed
  logs::LineParser parser_;
  const std::string* file_ = nullptr;
  bool is_json_ = false;
};

}  // namespace trawl
