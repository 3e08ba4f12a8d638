#include "jobs/audit/event_pattern.hpp"

#include <re2/re2.h>

#include <vector>

namespace trawl::audit {

EventPattern::EventPattern(const std::string& text, Diagnostic origin)
    : expression_(std::make_shared<const RE2>(text, RE2::Quiet)) {
  if (expression_->ok()) return;
  origin.message = "this is no regular expression: " + expression_->error();
  origin.hint = "a backslash makes ? * + ( [ plain characters";
  throw InputError(std::move(origin));
}

const std::string& EventPattern::text() const { return expression_->pattern(); }

std::size_t EventPattern::groups() const {
  return static_cast<std::size_t>(expression_->NumberOfCapturingGroups());
}

std::optional<std::string> EventPattern::match(std::string_view label, std::size_t groups) const {
  std::vector<re2::StringPiece> pieces(groups == 0 ? 0 : groups + 1);
  if (!expression_->Match({label.data(), label.size()}, 0, label.size(), RE2::UNANCHORED, pieces.data(),
                          static_cast<int>(pieces.size())))
    return std::nullopt;
  std::string captured;
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    if (i > 1) captured += ',';
    for (const char character : pieces[i]) {
      // Different captures must stay different when they are joined.
      if (groups > 1 && (character == ',' || character == '\\')) captured += '\\';
      captured += character;
    }
  }
  return captured;
}

}  // namespace trawl::audit
