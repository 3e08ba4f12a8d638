#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"

namespace re2 {
class RE2;
}

namespace trawl::audit {

/// A regular expression that matches anywhere in an event's label. Any thread may match.
class EventPattern {
 public:
  EventPattern() = default;
  /// Throws an InputError with the place and line of `origin`.
  EventPattern(const std::string& text, Diagnostic origin);

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] std::size_t groups() const;
  /// Nothing unless it matches. Else what its first `groups` groups capture, joined by commas.
  [[nodiscard]] std::optional<std::string> match(std::string_view label, std::size_t groups = 0) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace trawl::audit
