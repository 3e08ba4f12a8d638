#include "jobs/lsp/mirror.hpp"

#include <filesystem>

namespace trawl::lsp {

Mirror::Mirror(const TextIndex& index, ReadOptions original) : options_(std::move(original)) {
  for (std::uint32_t file = 0; file < index.files.size(); ++file) {
    const std::filesystem::path copy = folder_.path() + index.files.name(file);
    std::filesystem::create_directories(copy.parent_path());
    write_file(copy, index.files.text(file), FileWriter::Sync::no);
  }
  std::vector<std::string> folders;
  for (const std::string& folder : options_.include_folders)
    folders.insert(folders.end(), {folder_.path() + folder, folder});
  // An include that the index could not follow is read as it is saved.
  if (!index.is_complete) folders.push_back(std::filesystem::path(options_.paths.front()).parent_path());
  options_.include_folders = std::move(folders);
  options_.paths.front().insert(0, folder_.path());
}

std::string Mirror::restored(std::string text) const {
  const std::string prefix = std::filesystem::path(folder_.path()).lexically_normal();
  for (const std::string& form : {folder_.path(), prefix})
    for (std::size_t at = text.find(form); at != std::string::npos; at = text.find(form, at))
      text.erase(at, form.size());
  return text;
}

}  // namespace trawl::lsp
