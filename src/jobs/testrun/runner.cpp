#include "jobs/testrun/runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/process.hpp"
#include "engine/net/collectives.hpp"
#include "jobs/suite/reader.hpp"
#include "jobs/testrun/results.hpp"

namespace trawl::testrun {
namespace {

/// This rank's tests, handed out to its jobs one at a time. Ranks take shards in turn; where there are fewer
/// shards than ranks, those that come to the same one take its lines in turn.
class TestQueue {
 public:
  struct Entry {
    std::shared_ptr<const suite::ShardReader> reader;
    const suite::Shard* shard;
    suite::ShardReader::Line line;
  };

  TestQueue(const suite::Suite& suite, const engine::Exchange& exchange) : suite_(suite) {
    const std::vector<suite::Shard>& all = suite.manifest.shards;
    const auto rank = static_cast<std::size_t>(exchange.rank());
    const auto ranks = static_cast<std::size_t>(exchange.size());
    if (all.empty()) return;
    if (all.size() < ranks) {
      turn_ = rank / all.size();
      turns_ = (ranks - rank % all.size() + all.size() - 1) / all.size();
    }
    for (std::size_t i = rank % all.size(); i < all.size(); i += ranks) shards_.push_back(&all[i]);
  }

  /// Returns about how many tests this rank has.
  [[nodiscard]] std::uint64_t verify() const {
    std::uint64_t tests = 0;
    for (const suite::Shard* shard : shards_) tests += suite::ShardReader(suite_, *shard).verify();
    return (tests + turns_ - 1) / turns_;
  }

  std::optional<Entry> next() {
    const std::lock_guard lock(mutex_);
    for (; current_ < shards_.size(); ++current_, reader_.reset()) {
      if (!reader_) reader_ = std::make_shared<suite::ShardReader>(suite_, *shards_[current_]);
      while (auto line = reader_->next())
        if (lines_++ % turns_ == turn_) return Entry{reader_, shards_[current_], std::move(*line)};
    }
    return {};
  }

 private:
  const suite::Suite& suite_;
  std::vector<const suite::Shard*> shards_;
  std::size_t turn_ = 0;
  std::size_t turns_ = 1;
  std::mutex mutex_;
  std::size_t current_ = 0;
  std::uint64_t lines_ = 0;
  std::shared_ptr<suite::ShardReader> reader_;
};

/// The tests that `--only` names.
class IdFilter {
 public:
  explicit IdFilter(const std::vector<std::string>& starts) : starts_(starts), found_(starts.size()) {}

  /// Spares the parsing of a line that starts, as ours do, with an id that is not wanted.
  [[nodiscard]] bool rules_out(std::string_view line) const {
    constexpr std::string_view opening = R"({"id":")";
    if (starts_.empty() || !line.starts_with(opening)) return false;
    const std::string_view id = line.substr(opening.size(), line.find('"', opening.size()) - opening.size());
    return id.find('\\') == std::string_view::npos &&
           std::ranges::none_of(starts_, [&](const std::string& start) { return id.starts_with(start); });
  }

  bool admits(const std::string& id) {
    bool wanted = starts_.empty();
    for (std::size_t i = 0; i < starts_.size(); ++i)
      if (id.starts_with(starts_[i])) {
        wanted = true;
        std::atomic_ref(found_[i]).store(1, std::memory_order_relaxed);  // read after the jobs are joined
      }
    return wanted;
  }

  void require_all_found(engine::Exchange& exchange) {
    exchange.all_reduce(found_, engine::Reduce::bit_or);
    for (std::size_t i = 0; i < starts_.size(); ++i)
      if (found_[i] == 0)
        throw InputError(fmt::format("no test has an id that starts with '{}'", starts_[i]));
  }

 private:
  const std::vector<std::string>& starts_;
  std::vector<std::uint64_t> found_;
};

}  // namespace

int run_suite(Session& session, const std::string& path, const RunnerOptions& options) {
  suite::Suite suite;
  std::optional<TestQueue> queue;
  std::uint64_t planned = 0;
  engine::fail_together(session.exchange(), [&] {
    suite = suite::Suite::open(path);
    planned = queue.emplace(suite, session.exchange()).verify();
  });
  session.result().model = suite.manifest.model;

  Results results(session, planned);
  IdFilter filter(options.only);
  const bool interrupted =
      run_jobs(session, options.jobs, [&](unsigned /*job*/, const std::atomic<bool>& stop) {
        Tester tester(options.adapter, suite.manifest.compare);
        for (std::optional<TestQueue::Entry> entry; !stop && (entry = queue->next());) {
          if (filter.rules_out(entry->line.text)) continue;
          const suite::TestCase test = entry->reader->parse(entry->line);
          if (!filter.admits(test.id)) continue;
          TestResult result = tester.run(test);
          for (unsigned retry = 0; retry < options.retries && result.outcome == Outcome::inconclusive;
               ++retry)
            result = tester.run(test);
          results.add(entry->shard->file, std::move(result));
        }
      });
  if (!interrupted) filter.require_all_found(session.exchange());

  return results.conclude(interrupted ? "the run was interrupted" : "", [&](const TestResult& result) {
    return options.only.empty() ? command_for(path, result.id, options.adapter) : "";
  });
}

std::vector<suite::TestCase> read_tests(Session& session, const suite::Suite& suite,
                                        const std::vector<std::string>& only) {
  TestQueue queue(suite, session.exchange());
  static_cast<void>(queue.verify());
  IdFilter filter(only);
  std::vector<suite::TestCase> tests;
  while (const std::optional<TestQueue::Entry> entry = queue.next()) {
    if (filter.rules_out(entry->line.text)) continue;
    if (suite::TestCase test = entry->reader->parse(entry->line); filter.admits(test.id))
      tests.push_back(std::move(test));
  }
  filter.require_all_found(session.exchange());
  if (tests.empty()) throw InputError("the suite has no tests");
  return tests;
}

std::string command_for(const std::string& suite, const std::string& id, const AdapterOptions& adapter) {
  std::vector<std::string> words{"trawl", "test", suite, "--only", id};
  if (adapter.streams != AdapterStreams::standard) words.emplace_back("--protocol-fds");
  const auto add_wait = [&words](const char* option, const std::string& label, Milliseconds wait) {
    words.push_back(fmt::format("{}={}{}", option, label, wait.count()));
  };
  const AdapterOptions usual;
  if (adapter.quiet != usual.quiet) add_wait("--quiet-ms", "", adapter.quiet);
  for (const auto& [label, wait] : adapter.quiet_after) add_wait("--quiet-ms", label + '=', wait);
  if (adapter.reply != usual.reply && adapter.streams != AdapterStreams::terminal)
    add_wait("--reply-ms", "", adapter.reply);
  words.emplace_back("--");
  words.insert(words.end(), adapter.command.begin(), adapter.command.end());
  return shell_quoted(words);
}

}  // namespace trawl::testrun
