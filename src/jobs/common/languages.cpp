#include "jobs/common/languages.hpp"

#include <algorithm>
#include <cctype>

#include "jobs/common/own_model.hpp"
#include "jobs/common/toolkit.hpp"

namespace trawl {
namespace {

std::string in_lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace

std::vector<const Language*> languages() {
  std::vector<const Language*> all;
  for (const Toolkit& toolkit : toolkits()) all.push_back(toolkit.language);
  return all;
}

const Language& language_of(const std::string& path) {
  if (own_model() != nullptr && path == own_model()->name) return own_language();
  const std::string name = in_lower_case(path);
  for (const Language* const language : languages())
    if (std::ranges::any_of(language->extensions,
                            [&](const std::string& end) { return name.ends_with(end); }))
      return *language;
  return *toolkits().front().language;
}

const Language& language_named(const std::string& name) {
  if (own_model() != nullptr && name == own_language().name) return own_language();
  std::string known;
  for (const Language* const language : languages()) {
    if (in_lower_case(language->name) == in_lower_case(name)) return *language;
    known += (known.empty() ? "" : ", ") + language->name;
  }
  throw InputError("there is no language '" + name + "'", "the languages are " + known);
}

}  // namespace trawl
