#include "jobs/lsp/workspace.hpp"

#include <filesystem>

#include "base/file_guard.hpp"
#include "base/unsaved_files.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/lsp/mirror.hpp"
#include "jobs/lsp/protocol.hpp"

namespace trawl::lsp {
namespace {

namespace fs = std::filesystem;

/// Of a folder that is searched for models. A larger file was not written by hand.
constexpr std::size_t most_folder_entries = 5000;
constexpr std::size_t largest_neighbour = std::size_t{1} << 20;

bool includes_something(const std::string& path) {
  try {
    return read_file(path, largest_neighbour).find("include") != std::string::npos;
  } catch (const InputError&) {
    return false;
  }
}

void read_for_findings(const Language& language, const ReadOptions& options, Findings& findings) {
  const auto add_warnings = [&](const std::vector<Diagnostic>& more) {
    findings.warnings.insert(findings.warnings.end(), more.begin(), more.end());
  };
  try {
    if (const auto read_other = toolkit_of(language).read_non_model) return read_other(options.paths.front());
    const Sources sources = language.read(options);
    for (const Sources::File& file : sources.files) findings.files.insert(file.name);
    // The options are meant for all the models that the editor opens, so one that goes unused is no mistake.
    for (const Diagnostic& warning : sources.warnings)
      if (!warning.place.file.empty()) findings.warnings.push_back(warning);
    add_warnings(language.load(sources)->warnings());
  } catch (const InputError& error) {
    findings.errors = error.errors();
    add_warnings(error.warnings());
  } catch (const std::exception& error) {
    findings.errors = {{.message = error.what()}};
  }
}

}  // namespace

Workspace::Workspace(ReadOptions options) : options_(std::move(options)) {
  for (std::string& folder : options_.include_folders) folder = fs::absolute(folder).lexically_normal();
}

void Workspace::set_text(const std::string& uri, std::string text) {
  const std::string path = path_of(uri);
  documents_[path].uri = uri;
  set_unsaved_text(path, std::move(text));
}

void Workspace::close(const std::string& uri) {
  documents_.erase(path_of(uri));
  set_unsaved_text(path_of(uri), std::nullopt);
}

void Workspace::reconsider_models() {
  for (auto& [path, document] : documents_) document.model.clear();
}

std::string Workspace::uri_of(const std::string& path) const {
  const auto open = documents_.find(path);
  return open == documents_.end() ? file_uri(path) : open->second.uri;
}

ReadOptions Workspace::options_for(const std::string& model) const {
  ReadOptions options = language_of(model).is_preprocessed ? options_ : ReadOptions();
  options.paths = {model};
  return options;
}

std::string Workspace::model_of(const std::string& path) {
  const auto open = documents_.find(path);
  if (open == documents_.end()) return path;
  if (open->second.model.empty()) open->second.model = find_model(path);
  return open->second.model;
}

std::string Workspace::find_model(const std::string& path) const {
  if (toolkit_of(language_of(path)).index_text == nullptr) return path;
  std::string model = path;
  std::uint32_t most_files = 0;
  for (const std::string& candidate : possible_includers(path)) {
    const std::optional<TextIndex> found = candidate == path ? std::nullopt : index(candidate);
    if (!found || !found->file_named(path) || found->files.size() <= most_files) continue;
    model = candidate;
    most_files = found->files.size();
  }
  return model == path || diagnose(path).errors.empty() ? path : model;
}

std::set<std::string> Workspace::models() {
  std::set<std::string> all;
  for (const auto& [path, document] : documents_) all.insert(model_of(path));
  return all;
}

std::set<std::string> Workspace::possible_includers(const std::string& path) const {
  std::set<std::string> found;
  for (const auto& [open, document] : documents_) found.insert(open);
  const std::vector<std::string>& extensions = language_of(path).extensions;
  const fs::path own = fs::path(path).parent_path();
  for (const fs::path& folder : {own, own.parent_path()}) {
    std::error_code error;
    std::size_t seen = 0;
    for (fs::directory_iterator entry(folder, error);
         !error && entry != fs::directory_iterator() && ++seen <= most_folder_entries; entry.increment(error))
      if (std::error_code ignored; std::ranges::count(extensions, entry->path().extension().string()) > 0 &&
                                   entry->is_regular_file(ignored))
        found.insert(entry->path());
  }
  std::erase_if(found, [](const std::string& file) { return !includes_something(file); });
  return found;
}

std::optional<TextIndex> Workspace::index(const std::string& model) const {
  const auto index_text = toolkit_of(language_of(model)).index_text;
  try {
    if (index_text != nullptr) return index_text(options_for(model));
  } catch (const InputError&) {
    // diagnose() says why.
  }
  return std::nullopt;
}

std::optional<TextIndex> Workspace::index_with(const std::string& model,
                                               const std::map<std::string, std::string>& texts) const {
  struct Restorer {
    std::map<std::string, std::optional<std::string>> texts;
    ~Restorer() {
      for (auto& [path, text] : texts) set_unsaved_text(path, std::move(text));
    }
  } restorer;
  for (const auto& [path, text] : texts) {
    const std::string* const held = unsaved_text(path);
    restorer.texts[path] = held == nullptr ? std::nullopt : std::optional(*held);
    set_unsaved_text(path, text);
  }
  return index(model);
}

Findings Workspace::diagnose(const std::string& model) const {
  // The server writes no output, so the list of files that were read would only grow.
  start_guarding_files();
  Findings findings{.files = {model}};
  const Language& language = language_of(model);
  ReadOptions options = options_for(model);
  // Reading only keeps the text of embedded C. It is building a Model that would compile it.
  options.allow_c = true;

  const bool may_include = language.is_preprocessed && documents_.size() > documents_.count(model);
  const std::optional<TextIndex> parts = may_include ? index(model) : std::nullopt;
  if (!parts || parts->files.size() == 1) {
    read_for_findings(language, options, findings);
    return findings;
  }
  const Mirror mirror(*parts, options);
  read_for_findings(language, mirror.options(), findings);
  for (std::vector<Diagnostic>* const list : {&findings.errors, &findings.warnings})
    for (Diagnostic& found : *list)
      for (std::string* const text : {&found.place.file, &found.message, &found.hint})
        *text = mirror.restored(*text);
  findings.files.clear();
  for (std::uint32_t file = 0; file < parts->files.size(); ++file)
    findings.files.insert(parts->files.name(file));
  return findings;
}

}  // namespace trawl::lsp
