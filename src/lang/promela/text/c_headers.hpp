#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/specification.hpp"

// The headers that embedded C includes are part of the model. They are expanded when the model is read and
// kept in Sources::prepared, so that caches, checkpoints and batch jobs depend on their text and never on
// their files.

namespace trawl::promela {

/// The headers and macros that pan gives to embedded C.
extern const std::string_view pan_environment;

/// The `\#include` lines in the embedded C of a preprocessed model.
class CHeaders {
 public:
  /// `prepared` must outlive this.
  explicit CHeaders(std::string_view prepared);

  [[nodiscard]] bool empty() const noexcept { return includes_.empty(); }
  /// For `cc -E -dD`: all of the embedded C in the order of compilation, with each include between two marks.
  [[nodiscard]] const std::string& unit() const noexcept { return unit_; }
  /// The model with what the preprocessor made of each include, `output`, in the place of that include.
  [[nodiscard]] std::string expanded(std::string_view output) const;

 private:
  void add_block(std::string_view code, Place place);

  std::string_view prepared_;
  std::string unit_;
  std::vector<std::string_view> includes_;
};

/// Embedded C that starts at `place`, as the compiler is to see it: with its directives and its headers.
[[nodiscard]] std::string compilable_c(std::string_view code, Place place);

}  // namespace trawl::promela
