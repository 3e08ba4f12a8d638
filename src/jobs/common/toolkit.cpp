#include "jobs/common/toolkit.hpp"

namespace trawl {
namespace {

std::vector<Toolkit>& installed_toolkits() {
  static std::vector<Toolkit> all;
  return all;
}

}  // namespace

void install_toolkits(std::vector<Toolkit> all) { installed_toolkits() = std::move(all); }

std::span<const Toolkit> toolkits() {
  assert(!installed_toolkits().empty() && "install_toolkits() comes first");
  return installed_toolkits();
}

const Toolkit& toolkit_of(const Language& language) {
  static const Toolkit offers_nothing;
  const auto found = std::ranges::find(toolkits(), &language, &Toolkit::language);
  return found == toolkits().end() ? offers_nothing : *found;
}

std::string titles_of(bool (*offers)(const Toolkit&)) {
  std::string titles;
  for (const Toolkit& toolkit : toolkits())
    if (offers(toolkit)) titles += (titles.empty() ? "" : " or ") + toolkit.title;
  return titles;
}

}  // namespace trawl
