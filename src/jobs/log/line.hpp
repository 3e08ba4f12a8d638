#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"

namespace trawl::logs {

/// The bytes that must be readable after a line that is parsed.
inline constexpr std::size_t line_padding = 64;
inline constexpr unsigned deepest_line = 200;
inline constexpr std::size_t longest_line = std::size_t{16} << 20;
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// One line of a log, without its end and the white space around it.
struct Line {
  enum class Form : std::uint8_t {
    written,      ///< as it stands in the file
    record,       ///< JSON that was made from a row or an event of another format; all its values are strings
    fault,        ///< says why such a row or event cannot be read
    end_of_case,  ///< a record with only the key of a case that has no more events
  };
  std::string_view text;
  const std::string* file = nullptr;
  std::uint64_t number = 0;
  Form form = Form::written;

  /// A message with the line's place and the start of its text.
  [[nodiscard]] Diagnostic diagnostic(std::string message, std::string hint = {}) const;
  /// Throws InputError.
  [[noreturn]] void fail(std::string message, std::string hint = {}) const;
};

/// A JSON value. Its members or elements follow it in memory, so it is never copied.
struct Value {
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  std::string_view name;  ///< as a member of an object
  /// A string without its quotes and escapes; a number, `true` or `false` as it was written.
  std::string_view text;
  std::uint32_t extent = 1;  ///< itself and all that it holds
  Kind kind = Kind::null;

  struct Iterator {
    const Value* at;
    const Value& operator*() const noexcept { return *at; }
    void operator++() noexcept { at += at->extent; }
    friend bool operator==(Iterator, Iterator) = default;
  };
  /// The members or elements.
  [[nodiscard]] Iterator begin() const noexcept { return {this + 1}; }
  [[nodiscard]] Iterator end() const noexcept { return {this + extent}; }

  /// An object's first member of this name; else null.
  [[nodiscard]] const Value* find(std::string_view wanted) const noexcept {
    if (kind != Kind::object) return nullptr;
    for (const Value& member : *this)
      if (member.name == wanted) return &member;
    return nullptr;
  }
  /// The value at a path such as `trace.id`, whose dots may also be part of a member's name; else null.
  [[nodiscard]] const Value* find_path(std::string_view path) const noexcept;
  /// A whole number within 64 bits, however it is written: 3, 3.0 or 3e0.
  [[nodiscard]] std::optional<std::int64_t> integer() const noexcept;
};

[[nodiscard]] std::string_view without_blanks(std::string_view text);
/// Whether the two differ at most in letter case and in the blanks around `written`.
[[nodiscard]] bool is_respelling(std::string_view written, std::string_view name);
/// For an object that lacks this member. Throws InputError if it has a respelling of it.
void refuse_respelled_member(const Value& object, std::string_view name, const Line& line);

/// "a string", "an array"
[[nodiscard]] std::string_view describe(Value::Kind kind);

/// Reads lines that each hold one JSON object. For one thread.
class LineParser {
 public:
  LineParser();
  ~LineParser();

  /// The object, valid until the next call; null if the line is malformed, and then see fault(). The line
  /// must be followed by white space and line_padding, as in a Block.
  [[nodiscard]] const Value* try_parse(std::string_view line);
  [[nodiscard]] std::string fault() const;
  /// Throws InputError.
  [[nodiscard]] const Value& parse(const Line& line);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

}  // namespace trawl::logs
