// The forms in which a contract's events arrive.

#pragma once

#include <functional>

#include "jobs/log/reader.hpp"
#include "lang/contract/checker.hpp"

namespace trawl::contract {

/// One entry of a log. The views last until the next is read.
struct Logged {
  enum class Kind : std::uint8_t { event, tick, reset };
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

/// A JSON line, or an adapter's request. Throws InputError at `line`.
[[nodiscard]] Logged logged_from(const Contract& contract, const logs::Value& object, const logs::Line& line);
/// Its `ts`, if it has one.
void read_time(const logs::Value& object, const logs::Line& line, Logged& logged);

/// Tells JSON Lines, XML and bare sequences apart by how each file starts.
class EventReader {
 public:
  using Take = std::function<void(const Logged&, const logs::Line&)>;
  EventReader(const Contract& contract, Take take);

  /// Both throw InputError.
  void read(const logs::Line& line);
  void finish_file();

 private:
  enum class Form : std::uint8_t { json, xml, bare };
  void read_json(const logs::Line& line);
  void read_bare(const logs::Line& line);
  void read_xml(const std::string& text);

  const Contract& contract_;
  const bool needs_times_;
  Take take_;
  logs::LineParser parser_;
  const std::string* file_ = nullptr;
  Form form_ = Form::json;
  std::string document_;
  std::uint64_t document_lines_ = 0;
};

/// The paths, with each folder's files in its place, ordered so that event10.xml follows event9.xml.
[[nodiscard]] std::vector<std::string> log_files(const std::vector<std::string>& paths);

}  // namespace trawl::contract
