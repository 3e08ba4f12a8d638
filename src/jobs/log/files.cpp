#include "jobs/log/files.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/file_guard.hpp"
#include "jobs/log/line.hpp"

namespace trawl::logs {
namespace {

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         is_respelling(path.substr(path.size() - extension.size()), extension);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

std::vector<std::string> entries_of(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error))
    if (!entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
  if (error) throw InputError(Diagnostic{{folder}, "cannot read this folder: " + error.message()});
  if (paths.empty()) throw InputError(Diagnostic{{folder}, "this folder holds no files"});
  std::ranges::sort(paths, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  for (const std::string& path : paths) note_input(path);
  return paths;
}

}  // namespace

bool is_gzipped(const std::string& path) { return has_extension(path, ".gz"); }

Format format_of(const std::string& path, std::string_view start) {
  const std::string_view name(path.data(), path.size() - (is_gzipped(path) ? std::strlen(".gz") : 0));
  if (has_extension(name, ".csv") || has_extension(name, ".tsv")) return Format::csv;
  if (has_extension(name, ".xes")) return Format::xes;

  constexpr std::size_t enough = 4096;
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  std::string head(start.substr(0, enough));
  std::erase_if(head, [](unsigned char c) { return c <= ' ' || c == '_'; });
  const auto has = [&head](std::string_view text) { return head.find(text) != head.npos; };
  if (head.starts_with('<') && has("<log") && (has("xes.version") || has("<trace>"))) return Format::xes;
  std::string_view object = head;
  if (object.starts_with('[')) object.remove_prefix(1);
  for (const std::string_view opening :
       {R"({"resourceSpans":[)", R"({"resourceLogs":[)", R"({"resourceMetrics":[)", R"({"batches":[)"})
    if (is_respelling(object.substr(0, opening.size()), opening)) return Format::otlp;
  const bool is_json =
      has_extension(name, ".jsonl") || has_extension(name, ".ndjson") || has_extension(name, ".json");
  return is_json ? Format::jsonl : Format::automatic;
}

std::vector<Run> runs_in(const std::vector<std::string>& paths, bool (*is_part)(const std::string&)) {
  if (paths.empty()) return {{"-"}};
  std::vector<Run> runs;
  bool is_open = false;
  const auto add = [&](const std::string& file, bool joins) {
    if (!joins || !is_open) runs.emplace_back();
    runs.back().push_back(file);
    is_open = joins;
  };
  for (const std::string& path : paths) {
    if (path == "-" || !is_folder(path)) {
      add(path, true);
      continue;
    }
    is_open = false;
    for (const std::string& entry : entries_of(path)) {
      if (!is_folder(entry)) {
        add(entry, is_part != nullptr && is_part(entry));
        continue;
      }
      runs.push_back(entries_of(entry));
      is_open = false;
    }
    is_open = false;
  }
  return runs;
}

}  // namespace trawl::logs
