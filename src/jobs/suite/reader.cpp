#include "jobs/suite/reader.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>
#include <system_error>

#include "base/file_guard.hpp"

namespace trawl::suite {

Suite Suite::open(const std::string& path) {
  const auto type_of = [](const std::string& name) {
    struct stat status {};
    return ::stat(name.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
  };
  const bool is_folder = type_of(path) == S_IFDIR;
  Suite suite{is_folder ? path + (path.ends_with('/') ? "" : "/") : path.substr(0, path.rfind('/') + 1)};
  const std::string manifest = suite.folder + manifest_name;
  if (!is_folder && path != manifest) {
    if (type_of(path) != 0 && type_of(path) != S_IFREG)
      throw InputError(Diagnostic{{path}, "tests are read twice, so they must be in a plain file"});
    suite.manifest = {.complete = true, .model = path, .shards = {{path.substr(suite.folder.size())}}};
    // A shard by itself is still judged as its suite says.
    if (type_of(manifest) == S_IFREG && suite.manifest.shards.front().file.ends_with(".jsonl")) {
      Manifest whole = Manifest::read(manifest);
      suite.manifest.compare = whole.compare;
      suite.manifest.options = std::move(whole.options);
    }
    return suite;
  }
  if (type_of(manifest) == 0)
    throw InputError({.place = {path},
                      .message = fmt::format("this is no test suite: it has no {}", manifest_name),
                      .hint = "give the folder that 'trawl testgen -o' wrote, or a .jsonl file"});
  suite.manifest = Manifest::read(manifest);
  if (!suite.manifest.complete)
    throw InputError({.place = {manifest},
                      .message = "the suite's generation did not finish",
                      .hint = "generate it again"});
  if (suite.manifest.layout != "jsonl")
    throw InputError(
        {.place = {manifest},
         .message = fmt::format("a suite in the {} format is for other tools", suite.manifest.layout),
         .hint = "generate it without --format"});
  return suite;
}

ShardReader::ShardReader(const Suite& suite, const Shard& shard)
    : path_(suite.folder + shard.file), shard_(shard), file_(std::make_unique<std::ifstream>(path_)) {
  const int cause = errno;
  note_input(path_);
  if (!*file_)
    throw InputError(Diagnostic{{path_}, "cannot read this file: " + std::generic_category().message(cause)});
}

ShardReader::~ShardReader() = default;

std::optional<ShardReader::Line> ShardReader::next() {
  for (std::string text; std::getline(*file_, text);) {
    // What editors and version control add must not count against the checksum.
    if (++number_ == 1 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    text.resize(text.find_last_not_of(" \t\r") + 1);
    if (!text.empty()) return Line{std::move(text), number_};
  }
  if (file_->bad()) throw InputError(Diagnostic{{path_}, "cannot read this file to its end"});
  return {};
}

TestCase ShardReader::parse(const Line& line) const {
  try {
    return TestCase::parse(line.text);
  } catch (const JsonError& error) {
    throw InputError({.place = {path_, static_cast<std::uint32_t>(line.number)},
                      .message = fmt::format("this is no test: {}", error.what()),
                      .hint = "a suite is UTF-8 text with one JSON object on each line"});
  }
}

std::uint64_t ShardReader::verify() {
  Checksum checksum;
  std::uint64_t lines = 0;
  while (std::optional<Line> line = next()) {
    ++lines;
    if (shard_.checksum.empty()) static_cast<void>(parse(*line));
    checksum.add(line->text += '\n');
  }
  if (shard_.checksum.empty() && lines == 0) throw InputError(Diagnostic{{path_}, "this file has no tests"});
  if (!shard_.checksum.empty() && (lines != shard_.lines || checksum.text() != shard_.checksum))
    throw InputError(
        {.place = {path_},
         .message = lines != shard_.lines
                        ? fmt::format("the file has {} tests, but the manifest says {}", lines, shard_.lines)
                        : "the file has changed since the suite was written",
         .hint = "generate the suite again; to run an edited file, name it in place of the folder"});
  return lines;
}

}  // namespace trawl::suite
