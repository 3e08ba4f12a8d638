#include "jobs/suite/pattern.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

namespace trawl::suite {

Patterns::Patterns(const std::vector<std::string>& texts, const std::string& origin, const Place& place) {
  for (const std::string& text : texts) {
    patterns_.push_back(std::make_shared<const RE2>(text, RE2::Quiet));
    if (!patterns_.back()->ok())
      throw InputError({.place = place,
                        .message = fmt::format("{} '{}' is no regular expression: {}", origin, text,
                                               patterns_.back()->error()),
                        .hint = "a backslash makes ? * + ( [ plain characters"});
  }
}

bool Patterns::match(std::string_view label) const {
  return std::ranges::any_of(patterns_, [&](const auto& pattern) {
    return RE2::PartialMatch({label.data(), label.size()}, *pattern);
  });
}

}  // namespace trawl::suite
