#include "model/spin_trail.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace trawl {
namespace {

/// What a negative depth announces.
enum TrailMark : std::int32_t { cycle_mark = -1, claim_mark = -2, merging_mark = -4 };

std::optional<std::array<std::int32_t, 3>> numbers_of_trail_line(std::string_view line) {
  std::array<std::int32_t, 3> numbers{};
  const char* at = line.data();
  const char* const end = at + line.size();
  for (std::int32_t& number : numbers) {
    if (&number != numbers.data() && (at == end || *at++ != ':')) return std::nullopt;
    const auto [stop, error] = std::from_chars(at, end, number);
    if (error != std::errc()) return std::nullopt;
    at = stop;
  }
  return at == end ? std::optional(numbers) : std::nullopt;
}

}  // namespace

SpinTrail SpinTrail::parse(std::string_view text, const std::string& file) {
  SpinTrail trail;
  for (std::uint32_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (line.empty()) continue;
    const auto refuse = [&](std::string message, std::string hint = {}) {
      throw InputError(Diagnostic{
          {file, number, 1}, std::move(message), std::string(line.substr(0, 80)), std::move(hint)});
    };
    const auto numbers = numbers_of_trail_line(line);
    if (!numbers) refuse("expected three numbers with colons between them, as in a trail of SPIN");
    const auto [depth, pid, transition] = *numbers;
    if (depth == cycle_mark) {
      trail.loop = trail.entries.size();
    } else if (depth == merging_mark) {
      trail.is_merged = true;
    } else if (depth == claim_mark && pid >= 0) {
      trail.claim = pid;
    } else if (depth < 0 || pid < 0 || transition < 0) {
      refuse("only the pan that wrote this trail can replay it", "search again without permuting the order");
    } else {
      trail.entries.push_back(
          {static_cast<std::uint32_t>(pid), static_cast<std::uint32_t>(transition), number});
    }
  }
  return trail;
}

std::string SpinTrail::to_text() const {
  const auto mark = [](int depth, std::int64_t value) { return fmt::format("{0}:{1}:{0}\n", depth, value); };
  std::string text = claim ? mark(claim_mark, *claim) : "";
  if (is_merged) text += mark(merging_mark, merging_mark);
  for (std::size_t i = 0; i <= entries.size(); ++i) {
    if (loop == i) text += mark(cycle_mark, cycle_mark);
    if (i < entries.size()) text += fmt::format("{}:{}:{}\n", i + 1, entries[i].pid, entries[i].transition);
  }
  return text;
}

}  // namespace trawl
