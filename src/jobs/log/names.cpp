#include "jobs/log/names.hpp"

#include <fmt/core.h>

#include <cctype>

namespace trawl::logs {
namespace {

/// The length of the separator at the front, or 0. People cannot see control characters and no-break spaces.
std::size_t separator_size(std::string_view text) {
  if (text.empty()) return 0;
  const char c = text.front();
  if (static_cast<unsigned char>(c) <= ' ' || c == '_' || c == '.' || c == '-' || c == ':' || c == '/')
    return 1;
  return text.starts_with(no_break_space) ? no_break_space.size() : 0;
}

}  // namespace

bool has_same_letters(std::string_view a, std::string_view b) {
  for (;; a.remove_prefix(1), b.remove_prefix(1)) {
    while (const std::size_t size = separator_size(a)) a.remove_prefix(size);
    while (const std::size_t size = separator_size(b)) b.remove_prefix(size);
    if (a.empty() || b.empty()) return a.empty() && b.empty();
    if (std::tolower(static_cast<unsigned char>(a[0])) != std::tolower(static_cast<unsigned char>(b[0])))
      return false;
  }
}

bool is_phrase(std::string_view written) {
  for (written = without_blanks(written); !written.empty(); written.remove_prefix(1))
    if (written.front() != '_' && separator_size(written) != 0) return true;
  return false;
}

void refuse_ambiguous_name(std::string_view written, std::string_view one, std::string_view other,
                           const Line& line) {
  line.fail(fmt::format("\"{:.60}\" may mean {} or {}", written, one, other), "--rename OLD=NEW chooses");
}

}  // namespace trawl::logs
