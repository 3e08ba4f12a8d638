#include "base/unsaved_files.hpp"

#include <filesystem>
#include <map>

namespace trawl {
namespace {

std::map<std::filesystem::path, std::string> unsaved_texts;

}  // namespace

void set_unsaved_text(const std::string& path, std::optional<std::string> text) {
  const std::filesystem::path name = std::filesystem::path(path).lexically_normal();
  if (text)
    unsaved_texts[name] = std::move(*text);
  else
    unsaved_texts.erase(name);
}

const std::string* unsaved_text(const std::string& path) {
  const auto entry = unsaved_texts.find(std::filesystem::path(path).lexically_normal());
  return entry == unsaved_texts.end() ? nullptr : &entry->second;
}

}  // namespace trawl
