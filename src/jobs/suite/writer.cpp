#include "jobs/suite/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "jobs/suite/pattern.hpp"
#include "jobs/suite/ranks.hpp"

namespace trawl::suite {
namespace {

namespace fs = std::filesystem;

/// The old manifest shows that the folder is a suite, and tells which files are its own.
void remove_old_tests(const std::string& folder, const Manifest& old) {
  const std::string stem = old.layout == "text" ? stem_of(old.model) : "";
  const Patterns own({old.layout == "text"  ? R"(^-\d+\.spn$)"
                      : old.layout == "itf" ? R"(^[0-9a-f]{32}\.itf\.json$)"
                      : old.layout == "log" ? R"(^[0-9a-f]{32}\.jsonl$)"
                      : old.layout == "xml" ? R"(^[0-9a-f]{32}$)"
                                            : R"(^((part-\d{5,}|tests)\.jsonl|\.trawl-[0-9a-f]{8}-\d+)$)"},
                     "");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    if (const std::string name = entry.path().filename();
        name.starts_with(stem) && own.match(name.substr(stem.size())))
      fs::remove_all(entry.path());
}

}  // namespace

std::string stem_of(const std::string& model) { return fs::path(model).stem(); }

SuiteWriter::SuiteWriter(engine::Exchange& exchange, std::string folder, Manifest draft)
    : exchange_(exchange), folder_(std::move(folder)), manifest_(std::move(draft)) {
  fail_together(exchange, [&] {
    if (exchange.rank() != 0) return;
    std::error_code error;
    made_folder_ = fs::create_directories(folder_, error);
    if (error) throw InputError(Diagnostic{{folder_}, "cannot make this folder: " + error.message()});
    const std::string path = folder_ + '/' + manifest_name;
    require_writable(path);
    if (fs::exists(path)) old_.emplace(Manifest::read(path), read_file(path, SIZE_MAX / 2));
    if (old_) old_->first.complete = false;
    write_file(path, (old_ ? old_->first : manifest_).json().indented());
  });
}

void SuiteWriter::withdraw() {
  if (exchange_.rank() != 0) return;
  const std::string path = folder_ + '/' + manifest_name;
  if (old_) return write_file(path, old_->second);
  std::error_code ignored;
  fs::remove(path, ignored);
  if (made_folder_) fs::remove(folder_, ignored);
}

void SuiteWriter::begin(bool merged) {
  if (old_) {
    remove_old_tests(folder_, std::exchange(old_, {})->first);
    write_file(folder_ + '/' + manifest_name, manifest_.json().indented());
  }
  exchange_.barrier();
  fs::create_directories(folder_);  // for a rank with a disk of its own
  if (manifest_.layout != "jsonl" || (merged && exchange_.rank() != 0)) return;
  shard_.file = merged ? "tests.jsonl" : fmt::format("part-{:05}.jsonl", exchange_.rank());
  file_.emplace(folder_ + '/' + shard_.file);
}

void SuiteWriter::append(std::string_view lines) {
  if (lines.empty()) return;
  file_->append(lines);
  checksum_.add(lines);
  for (std::size_t at = 0; at < lines.size(); at = lines.find('\n', at) + 1) ++shard_.lines;
}

// Tests do not wait for the disk: they can be made again, and the checksums show what a power cut took.

void SuiteWriter::write_test(const std::string& name, std::string_view text) const {
  if (name.find('/') != name.npos) fs::create_directories(fs::path(folder_ + '/' + name).parent_path());
  write_file(folder_ + '/' + name, text, FileWriter::Sync::no);
}

Manifest SuiteWriter::finish(Coverage coverage, std::uint64_t empty_traces) {
  if (file_) file_->commit(FileWriter::Sync::no);
  const Json mine = Json::Array{shard_.file,  shard_.lines,       checksum_.text(), tally_.tests,
                                tally_.steps, tally_.digest.high, tally_.digest.low};
  Tally total;
  for (const std::string& text : gather_texts(exchange_, mine.compact())) {
    const Json::Array parts = Json::parse(text).array();
    if (!parts[0].string().empty())
      manifest_.shards.push_back({parts[0].string(), parts[1].count(), parts[2].string()});
    total += {parts[3].count(), parts[4].count(), {parts[5].count(), parts[6].count()}};
  }
  manifest_.complete = true;
  manifest_.tests = total.tests;
  manifest_.steps = total.steps;
  manifest_.digest = total.digest.text();
  manifest_.coverage = std::move(coverage);
  manifest_.empty_traces = empty_traces;
  if (exchange_.rank() == 0) write_file(folder_ + '/' + manifest_name, manifest_.json().indented());
  return manifest_;
}

}  // namespace trawl::suite
