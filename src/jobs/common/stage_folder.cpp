// A stage of data is a subfolder with a file `COMMIT-RANK-PART` for each part, and a file `commits` that
// counts the parts. That one is replaced last, so parts that a killed run left are never read.

#include "jobs/common/stage_folder.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <filesystem>

#include "base/files.hpp"
#include "engine/net/collectives.hpp"
#include "jobs/common/session.hpp"
#include "report/json.hpp"

namespace trawl {
namespace {

constexpr std::string_view commits_format = "trawl stage 1";
constexpr std::string_view part_format = "trawl part 1";
/// The quickest: parts are written once, and mostly never read.
constexpr int part_compression_level = 1;

std::string compressed_part(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), part_compression_level);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  frame.resize(size);
  return frame;
}

std::string read_part(const std::string& path) {
  const std::string sealed = read_file(path, SIZE_MAX);
  const std::string_view frame = unseal(part_format, sealed, path);
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  std::string bytes(size < ZSTD_CONTENTSIZE_ERROR ? size : 0, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != size)
    throw InputError(Diagnostic{{path}, "this file is damaged"});
  return bytes;
}

std::string part_name(const std::string& stage, std::size_t commit, std::size_t rank, std::uint64_t part) {
  return fmt::format("{}/{}-{}-{}", stage, commit, rank, part);
}

}  // namespace

StageFolder::StageFolder(engine::Exchange& exchange, const Kind& kind, Settings settings)
    : exchange_(exchange), kind_(kind), settings_(std::move(settings)) {
  std::string failure;
  engine::fail_together(exchange, [&] {
    try {
      if (exchange.rank() == 0) open();
    } catch (const std::system_error& error) {
      failure = error.what();
    }
  });
  engine::broadcast(exchange, failure, 0);
  if (!failure.empty()) throw SharedFailure(failure);
  engine::broadcast(exchange, settings_.record, 0);
}

void StageFolder::open() {
  const auto read_if_ours = [&] {
    if (!file_exists(path_of(kind_.marker))) return false;
    settings_.record = read_record(settings_.path, kind_);
    settings_.vet(settings_.record);
    return true;
  };
  require_own_folder(settings_.path, kind_.marker, kind_.purpose);
  // Before the lock, so that a folder which is refused gains no file, and again after it, to see the last
  // word.
  static_cast<void>(read_if_ours());
  make_folder(settings_.path);
  lock_.emplace(settings_.path);
  if (!read_if_ours()) write_file(path_of(kind_.marker), seal(kind_.format, settings_.record));
}

std::string StageFolder::read_record(const std::string& path, const Kind& kind) {
  const std::string file = path + '/' + kind.marker;
  return std::string(unseal(kind.format, read_file(file, SIZE_MAX), file));
}

bool StageFolder::write_record(std::string record) {
  settings_.record = std::move(record);
  return save_on_first_rank([&] { write_file(path_of(kind_.marker), seal(kind_.format, settings_.record)); });
}

bool StageFolder::save_on_first_rank(const std::function<void()>& save) {
  const auto failure = engine::first_failure<std::system_error>(exchange_, [&] {
    if (exchange_.rank() == 0) save();
  });
  if (failure) note_failure(failure->message());
  return !failure;
}

void StageFolder::note_failure(const std::string& message) {
  ++failed_saves_;
  settings_.warn({.place = {settings_.path},
                  .message = "the checkpoint was not saved, and the one before it stands: " + message});
}

std::chrono::milliseconds StageFolder::period() const {
  return settings_.period ? std::chrono::ceil<std::chrono::milliseconds>(*settings_.period)
                          : engine::CheckpointOptions().period;
}

engine::CheckpointOptions StageFolder::search(const std::string& stage, std::string key) {
  return {.folder = path_of(stage),
          .key = std::move(key),
          .period = period(),
          .on_failure = [this](const std::string& message) { note_failure(message); }};
}

void StageFolder::remove(const std::string& stage) {
  // What is left over only takes room, but a stage must not lose its parts and keep their list.
  std::error_code ignored;
  if (exchange_.rank() == 0)
    for (const auto& entry : std::filesystem::directory_iterator(settings_.path, ignored)) {
      const std::string name = entry.path().filename();
      if (name != stage && !name.starts_with(stage + '+')) continue;
      for (const char* const list : {"commits", "manifest"})
        std::filesystem::remove(entry.path() / list, ignored);
      std::filesystem::remove_all(entry.path(), ignored);
    }
  exchange_.barrier();
}

std::vector<std::vector<std::uint64_t>> StageFolder::read_commits(const std::string& stage) {
  std::vector<std::vector<std::uint64_t>> commits;
  const std::string path = path_of(stage + "/commits");
  engine::fail_together(exchange_, [&] {
    if (exchange_.rank() != 0 || !file_exists(path)) return;
    const Json list = Json::parse(unseal(commits_format, read_file(path, SIZE_MAX), path));
    for (const Json& commit : list.array()) {
      commits.emplace_back();
      for (const Json& parts : commit.array()) commits.back().push_back(parts.count());
    }
  });
  engine::broadcast(exchange_, commits, 0);
  return commits;
}

bool StageFolder::read(const std::string& stage, Share share,
                       const std::function<void(std::string_view)>& take) {
  const std::vector<std::vector<std::uint64_t>> commits = read_commits(stage);
  std::uint64_t total = 0;
  for (const std::vector<std::uint64_t>& commit : commits)
    for (const std::uint64_t parts : commit) total += parts;
  const auto reader_of = [&](std::uint64_t place) {
    return share == Share::all_to_first_rank ? 0
                                             : place * static_cast<std::uint64_t>(exchange_.size()) / total;
  };
  engine::fail_together(exchange_, [&] {
    std::uint64_t before = 0;
    for (std::size_t commit = 0; commit < commits.size(); ++commit)
      for (std::size_t rank = 0; rank < commits[commit].size(); before += commits[commit][rank++])
        for (std::uint64_t part = 0; part < commits[commit][rank]; ++part)
          if (reader_of(before + (share == Share::parts ? part : 0)) ==
              static_cast<std::uint64_t>(exchange_.rank()))
            take(read_part(path_of(part_name(stage, commit, rank, part))));
  });
  return !commits.empty();
}

StageFolder::Writer::Writer(StageFolder& folder, std::string stage)
    : folder_(folder), stage_(std::move(stage)), commits_(folder.read_commits(stage_)) {}

void StageFolder::Writer::add(std::string_view part) {
  if (!failure_.empty()) return;
  const auto rank = static_cast<std::size_t>(folder_.exchange_.rank());
  try {
    std::filesystem::create_directories(folder_.path_of(stage_));
    write_file(folder_.path_of(part_name(stage_, commits_.size(), rank, parts_++)),
               seal(part_format, compressed_part(part)));
  } catch (const std::system_error& error) {
    failure_ = error.what();
  }
}

bool StageFolder::Writer::commit() {
  engine::Exchange& exchange = folder_.exchange_;
  last_commit_ = engine::Clock::now();
  failure_ = engine::least_text(exchange, failure_);
  if (!failure_.empty()) {
    folder_.note_failure(failure_);
    return false;
  }
  commits_.push_back(engine::gather(exchange, std::exchange(parts_, 0)));
  // If this fails, the parts are whole even so, and the next commit lists them.
  return folder_.save_on_first_rank([&] {
    Json::Array list;
    for (const std::vector<std::uint64_t>& commit : commits_)
      list.emplace_back(Json::Array(commit.begin(), commit.end()));
    std::filesystem::create_directories(folder_.path_of(stage_));
    write_file(folder_.path_of(stage_ + "/commits"), seal(commits_format, Json(std::move(list)).compact()));
  });
}

bool StageFolder::Writer::is_due() {
  return folder_.exchange_.any(engine::Clock::now() >= last_commit_ + folder_.period());
}

}  // namespace trawl
