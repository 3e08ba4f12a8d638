#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"

namespace re2 {
class RE2;
}

namespace trawl::suite {

/// Regular expressions in RE2's syntax. Any thread may match.
class Patterns {
 public:
  Patterns() = default;
  /// `origin` names the option or the line for the InputError that a bad pattern throws.
  Patterns(const std::vector<std::string>& texts, const std::string& origin, const Place& place = {});

  [[nodiscard]] bool empty() const noexcept { return patterns_.empty(); }
  /// True if one of them matches anywhere in the label.
  [[nodiscard]] bool match(std::string_view label) const;

 private:
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
};

}  // namespace trawl::suite
