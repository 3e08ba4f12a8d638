// The forms in which a contract's events arrive.

#pragma once

#include <functional>

#include "jobs/log/reader.hpp"
#include "lang/contract/checker.hpp"

namespace trawl::contract {

/// One entry of a log. The views last until the next is read.
struct Logged {
  enum class Kind : std::uint8_t { event, tick, reset, skipped };
  Kind kind = Kind::event;
  Happening event;
  /// As they were written, for those that are not declared.
  std::string_view type, originator, responder;
  std::optional<std::string_view> instance;
  Checker::Moment time;
  bool is_absolute = false;
  /// It has no `instance`, but a field that is not read, which might be that.
  bool may_have_instance = false;
};

inline constexpr logs::Fields::Names field_names{"ts",        "instance", "type",  "originator",
                                                 "responder", "",         "status"};

/// An adapter's request. Throws InputError at `line`.
[[nodiscard]] Logged logged_from(const Contract& contract, const logs::Value& object, const logs::Line& line);
/// Its `ts`, if it has one.
void read_time(const logs::Value& object, const logs::Line& line, Logged& logged);

/// Tells JSON Lines, XML and bare sequences apart by how each file starts. Other formats arrive as JSON
/// Lines.
class EventReader {
 public:
  using Take = std::function<void(const Logged&, const logs::Line&)>;
  EventReader(const Contract& contract, const logs::Fields& fields, Take take);

  /// Both throw InputError.
  void read(const logs::Line& line);
  void finish_file();

 private:
  enum class Form : std::uint8_t { json, xml, bare };
  void read_json(const logs::Line& line);
  void read_bare(const logs::Line& line);
  void read_xml(const std::string& text);

  const Contract& contract_;
  const logs::Fields& fields_;
  const bool needs_times_;
  Take take_;
  logs::LineParser parser_;
  const std::string* file_ = nullptr;
  Form form_ = Form::json;
  std::string document_;
  std::uint64_t document_lines_ = 0;
};

/// Whether it is an XML file of one event, and so a part of a run.
[[nodiscard]] bool is_single_event(const std::string& path);

}  // namespace trawl::contract
