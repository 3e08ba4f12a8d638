#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "trawl/description.hpp"

namespace trawl {

/// A message about the user's input.
struct Diagnostic {
  Place place;  ///< an empty file name means the command line
  std::string message;
  std::string source_line;  ///< the line at `place`, if it is known
  std::string hint;
  std::uint32_t length = 0;  ///< in bytes, of the text that is meant; 0 for the word or mark at `place`
};

/// The column just after the text that is meant; 0 if the column is unknown.
[[nodiscard]] std::uint32_t end_column(const Diagnostic& diagnostic);

/// "file:line:column: SEVERITY: message", then the line, a caret and the hint. Ends with a newline.
[[nodiscard]] std::string render(const Diagnostic& diagnostic, std::string_view severity);

/// Wrong usage or input, which the user can put right. The program exits with 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(Diagnostic diagnostic);
  /// All that one reading has found. There is at least one error.
  InputError(std::vector<Diagnostic> errors, std::vector<Diagnostic> warnings);
  explicit InputError(std::string message, std::string hint = {})
      : InputError(Diagnostic{.message = std::move(message), .hint = std::move(hint)}) {}

  /// The first of errors().
  [[nodiscard]] const Diagnostic& diagnostic() const noexcept { return errors_.front(); }
  [[nodiscard]] const std::vector<Diagnostic>& errors() const noexcept { return errors_; }
  [[nodiscard]] const std::vector<Diagnostic>& warnings() const noexcept { return warnings_; }

 private:
  std::vector<Diagnostic> errors_;
  std::vector<Diagnostic> warnings_;
};

/// Input past a limit of size or nesting. A reader that goes on after other mistakes stops at this one.
class PastLimit : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace trawl
