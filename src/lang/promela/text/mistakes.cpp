#include "lang/promela/text/mistakes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <tuple>

namespace trawl::promela {
namespace {

/// Nobody reads more, and a text with more is probably no Promela.
constexpr std::size_t most_mistakes = 100;
/// Each failure costs an exception and a scan, and inlines can repeat one mistake very often.
constexpr std::size_t most_failures = 2000;
constexpr std::size_t most_uses_listed = 8;

std::string uses_text(const Place& first, const std::vector<Place>& uses) {
  std::string text = uses.size() == 1 ? "it is also used on line" : "it is also used on lines";
  for (const Place& use : uses)
    text += fmt::format("{} {}{}", &use == uses.data() ? "" : ",", use.line,
                        use.file == first.file ? "" : " of " + use.file);
  return uses.size() == most_uses_listed ? text + ", ..." : text;
}

}  // namespace

void Mistakes::note(Diagnostic mistake) {
  const auto is_same = [&](const Mistake& known) { return known.diagnostic.place == mistake.place; };
  if (std::ranges::none_of(found_, is_same)) {
    if (found_.size() == most_mistakes) {
      mistake.message =
          fmt::format("there are more than {} mistakes, so the reading stops here", most_mistakes);
      mistake.hint.clear();
      throw PastLimit(std::move(mistake));
    }
    found_.push_back({std::move(mistake)});
  }
  note_consequence();
}

void Mistakes::note_consequence() {
  // Otherwise a model with a part left out would be checked.
  assert(!empty());
  if (++failures_ > most_failures)
    throw PastLimit(Diagnostic{.place = {found_.back().diagnostic.place.file},
                               .message = "too much depends on these mistakes to read on"});
}

void Mistakes::note_unknown(std::string_view name, Diagnostic mistake) {
  const std::size_t index = found_.size();
  note(std::move(mistake));
  if (index < found_.size()) unknown_names_.emplace(name, index);
}

bool Mistakes::add_use_of_unknown(std::string_view name, const Place& place) {
  const auto entry = unknown_names_.find(name);
  if (entry == unknown_names_.end()) return false;
  auto& [first, uses] = found_[entry->second];
  const auto is_same_line = [&](const Place& use) {
    return use.line == place.line && use.file == place.file;
  };
  if (uses.size() < most_uses_listed && !is_same_line(first.place) &&
      std::ranges::none_of(uses, is_same_line))
    uses.push_back(place);
  return true;
}

void Mistakes::refuse(const SourceMap& sources, std::vector<Diagnostic> warnings,
                      const PastLimit* last) const {
  std::vector<Diagnostic> errors;
  for (const auto& [diagnostic, uses] : found_) {
    std::string& hint = errors.emplace_back(diagnostic).hint;
    if (!uses.empty())
      hint += (hint.empty() ? "" : hint.ends_with('?') ? " " : "; ") + uses_text(diagnostic.place, uses);
  }
  std::unordered_map<std::string_view, std::uint32_t> file_order;
  for (std::uint32_t file = 0; file < sources.size(); ++file) file_order.emplace(sources.name(file), file);
  std::ranges::sort(errors, {}, [&](const Diagnostic& error) {
    return std::tuple(file_order.at(error.place.file), error.place.line, error.place.column);
  });
  if (last != nullptr) errors.push_back(last->diagnostic());
  std::erase_if(warnings, [&](const Diagnostic& warning) {
    return std::ranges::count(errors, warning.place, &Diagnostic::place) > 0;
  });
  throw InputError(std::move(errors), std::move(warnings));
}

}  // namespace trawl::promela
