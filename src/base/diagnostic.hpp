#pragma once

#include <stdexcept>
#include <string>

#include "trawl/description.hpp"

namespace trawl {

/// A message about the user's input.
struct Diagnostic {
  Place place;  ///< an empty file name means the command line
  std::string message;
  std::string source_line;  ///< the line at `place`, if it is known
  std::string hint;
};

/// "file:line:column: SEVERITY: message", then the line, a caret and the hint. Ends with a newline.
[[nodiscard]] std::string render(const Diagnostic& diagnostic, std::string_view severity);

/// Wrong usage or input, which the user can put right. The program exits with 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(Diagnostic diagnostic)
      : std::runtime_error(diagnostic.message), diagnostic_(std::move(diagnostic)) {}
  explicit InputError(std::string message, std::string hint = {})
      : InputError(Diagnostic{.message = std::move(message), .hint = std::move(hint)}) {}

  [[nodiscard]] const Diagnostic& diagnostic() const noexcept { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

}  // namespace trawl
