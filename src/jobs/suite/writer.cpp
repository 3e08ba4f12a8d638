#include "jobs/suite/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/file_guard.hpp"
#include "engine/net/collectives.hpp"
#include "jobs/common/watchdog.hpp"
#include "jobs/suite/pattern.hpp"

namespace trawl::suite {
namespace {

namespace fs = std::filesystem;

constexpr const char* draft_prefix = ".trawl-suite-";
/// A member of a manifest that is there only to say that the first generation has not finished.
constexpr const char* has_no_files = "has_no_files";

bool is_file_of(const Manifest& old, const Patterns& names, const std::string& name) {
  if (old.complete && old.layout == "jsonl") return std::ranges::count(old.shards, name, &Shard::file) > 0;
  const std::string stem = old.layout == "text" ? stem_of(old.model) : "";
  if (!name.starts_with(stem) || !names.match(name.substr(stem.size()))) return false;
  return !old.complete || old.layout != "text" || std::stoull(name.substr(stem.size() + 1)) < old.tests;
}

/// The old manifest shows that the folder is a suite, and tells which files are its own.
std::vector<std::string> old_files(const std::string& folder) {
  const std::string path = folder + '/' + manifest_name;
  if (!fs::exists(path)) return {};
  const Manifest old = Manifest::read(path);
  if (!old.complete && Json::parse(read_text_file(path)).find(has_no_files) != nullptr) return {};
  const Patterns names({old.layout == "text"  ? R"(^-(0|[1-9]\d{0,17})\.spn$)"
                        : old.layout == "itf" ? R"(^[0-9a-f]{32}\.itf\.json$)"
                        : old.layout == "log" ? R"(^[0-9a-f]{32}\.jsonl$)"
                        : old.layout == "xml" ? R"(^[0-9a-f]{32}$)"
                                              : R"(^(part-\d{5,}|tests)\.jsonl$)"},
                       "");
  std::vector<std::string> files;
  // A rank with a disk of its own has a shard that rank 0 does not see.
  for (const Shard& shard : old.shards) files.push_back(shard.file);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    if (std::string name = entry.path().filename(); is_file_of(old, names, name))
      files.push_back(std::move(name));
  return files;
}

void write_manifest(const std::string& path, const Json& manifest) {
  FileWriter file(path, draft_prefix);
  file.append(manifest.indented());
  file.commit();
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.push_back(entry.path().filename());
  return names;
}

}  // namespace

std::string stem_of(const std::string& model) { return fs::path(model).stem(); }

SuiteWriter::SuiteWriter(engine::Exchange& exchange, std::string folder, Manifest draft)
    : exchange_(exchange), folder_(std::move(folder)), manifest_(std::move(draft)) {
  std::vector<std::string> files;
  engine::fail_together(exchange, [&] {
    if (exchange.rank() != 0) return;
    open_folder();
    files = old_files(folder_);
    for (const std::string& name : files)
      if (is_input(folder_ + '/' + name))
        throw InputError(Diagnostic{.place = {folder_ + '/' + name},
                                    .message = "this file is read, and a new suite would remove it",
                                    .hint = "give -o another folder"});
  });
  engine::broadcast(exchange, files, 0);
  old_files_.insert(files.begin(), files.end());
}

void SuiteWriter::open_folder() {
  std::error_code error;
  made_folder_ = fs::create_directories(folder_, error);
  if (error) throw InputError(Diagnostic{{folder_}, "cannot make this folder: " + error.message()});
  const std::string path = folder_ + '/' + manifest_name;
  require_writable(path);
  made_manifest_ = !fs::exists(path);
  if (!made_manifest_) return;
  Json::Object unfinished = manifest_.json().object();
  unfinished.emplace_back(has_no_files, true);
  write_manifest(path, Json(std::move(unfinished)));
}

void SuiteWriter::withdraw() {
  file_.reset();
  draft_.reset();
  std::error_code ignored;
  if (made_manifest_) fs::remove(folder_ + '/' + manifest_name, ignored);
  if (made_folder_) fs::remove(folder_, ignored);
}

void SuiteWriter::require_vacant(const std::string& name) const {
  const std::string path = folder_ + '/' + name;
  if (!old_files_.contains(name) && fs::exists(fs::symlink_status(path)))
    throw InputError(Diagnostic{.place = {path},
                                .message = "this file is no part of an earlier suite, so it is not replaced",
                                .hint = "move it away, or give -o another folder"});
}

void SuiteWriter::begin(bool merged) {
  if (manifest_.layout == "jsonl" && (!merged || exchange_.rank() == 0))
    shard_.file = merged ? "tests.jsonl" : fmt::format("part-{:05}.jsonl", exchange_.rank());
  // What a killed generation left. No rank makes its own draft before all have passed the next line.
  if (exchange_.rank() == 0)
    for (const std::string& name : names_in(folder_))
      if (name.starts_with(draft_prefix)) fs::remove_all(folder_ + '/' + name);
  engine::fail_together(exchange_, [&] {
    if (!shard_.file.empty()) require_vacant(shard_.file);
  });
  fs::create_directories(folder_);  // for a rank with a disk of its own
  draft_.emplace(folder_ + '/' + draft_prefix);
  if (!shard_.file.empty()) file_.emplace(draft_->path() + '/' + shard_.file);
}

void SuiteWriter::append(std::string_view lines) {
  if (lines.empty()) return;
  if (copy_) copy_({}, lines);
  file_->append(lines);
  checksum_.add(lines);
  for (std::size_t at = 0; (at = lines.find('\n', at)) != lines.npos; ++at) ++shard_.lines;
}

// Tests do not wait for the disk: they can be made again, and the checksums show what a power cut took.

void SuiteWriter::write_test(const std::string& name, std::string_view text) const {
  if (copy_) copy_(name, text);
  const fs::path path = draft_->path() + '/' + name;
  if (name.find('/') != name.npos) fs::create_directories(path.parent_path());
  write_file(path, text, FileWriter::Sync::no);
}

Manifest SuiteWriter::finish(Coverage coverage, std::uint64_t empty_traces) {
  if (file_) file_->commit(FileWriter::Sync::no);
  shard_.checksum = checksum_.text();
  Manifest whole = manifest_;
  for (Shard& shard : engine::gather(exchange_, shard_))
    if (!shard.file.empty()) whole.shards.push_back(std::move(shard));
  Tally total;
  for (const Tally& tally : engine::gather(exchange_, tally_)) total += tally;
  whole.complete = true;
  whole.tests = total.tests;
  whole.steps = total.steps;
  whole.digest = total.digest.text();
  whole.coverage = std::move(coverage);
  whole.empty_traces = empty_traces;
  replace_old_suite(whole);
  return whole;
}

void SuiteWriter::replace_old_suite(const Manifest& whole) {
  const std::vector<std::string> names = names_in(draft_->path());
  engine::fail_together(exchange_, [&] {
    for (const std::string& name : names) require_vacant(name);
  });
  const Watchdog::Exemption half_a_suite_is_none;
  const std::string path = folder_ + '/' + manifest_name;
  if (exchange_.rank() == 0) {
    write_manifest(path, manifest_.json());
    for (const std::string& name : old_files_) fs::remove_all(folder_ + '/' + name);
  }
  exchange_.barrier();
  for (const std::string& name : names) fs::rename(draft_->path() + '/' + name, folder_ + '/' + name);
  draft_.reset();
  exchange_.barrier();
  if (exchange_.rank() == 0) write_manifest(path, whole.json());
}

}  // namespace trawl::suite
