#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "base/files.hpp"
#include "jobs/testgen/testgen.hpp"

namespace trawl::testgen {
namespace {

/// A ring, so that there are long trails and circuits; a few ends; and labels that repeat, or are silent.
std::string random_aut(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::uint64_t states = 3 + random() % 40;
  const std::uint64_t edges = states + random() % states;
  constexpr std::array labels{"?a", "?b", "!x", "!y", "tau"};
  std::string text = fmt::format("des (0, {}, {})\n", edges, states + 3);
  for (std::uint64_t i = 0; i < edges; ++i)
    text += fmt::format("({}, {}, {})\n", i % states, labels[random() % labels.size()],
                        i < states ? (i + 1) % states : random() % (states + 3));
  return text;
}

/// The merged tests and the manifest.
std::string suite_on(int ranks, unsigned threads, std::uint64_t seed, const Options& options,
                     engine::SearchOptions search = {}) {
  search.threads = threads;
  search.memory_covers_process = false;
  engine::simulate_ranks(ranks, seed, [&](engine::Exchange& exchange) {
    const RunOptions run{.search = search, .quiet = true, .json = "-"};
    Session session("testgen", run, exchange);
    EXPECT_EQ(run_testgen(session, options), 0);
  });
  return read_file(options.folder + "/tests.jsonl") + read_file(options.folder + "/manifest.json");
}

void expect_one_suite(Options options) {
  const TemporaryFolder folder;
  options.model.read.paths = {folder.path() + "/model.aut"};
  options.folder = folder.path() + "/suite";
  options.merge = true;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    write_file(options.model.read.paths.front(), random_aut(seed), FileWriter::Sync::no);
    const std::string alone = suite_on(1, 1, seed, options);
    EXPECT_EQ(suite_on(2, 2, seed, options), alone) << "seed " << seed;
    EXPECT_EQ(suite_on(std::array{64, 3, 5, 5}[seed], 1, seed, options), alone) << "seed " << seed;
  }
}

TEST(SameSuiteOnAllRanks, Transitions) {
  for (const Minimize minimize : {Minimize::none, Minimize::prefix, Minimize::greedy})
    expect_one_suite({.criterion = Criterion::transitions, .minimize = minimize});
  expect_one_suite({.criterion = Criterion::transitions, .complete = true, .max_length = 5});
}

TEST(SameSuiteOnAllRanks, StatesStatementsAndEnds) {
  for (const Criterion criterion : {Criterion::states, Criterion::statements, Criterion::ends})
    expect_one_suite({.criterion = criterion});
}

TEST(SameSuiteOnAllRanks, Purposes) {
  expect_one_suite(
      {.purposes = {.conditions = {"state == 2"}, .witnesses = {"[] <> (state == 1)"}}, .complete = true});
  expect_one_suite({.purposes = {.conditions = {"state == 2", "state == 1"}}, .all = true, .depth = 8});
}

TEST(SameSuiteOnAllRanks, Traces) {
  expect_one_suite({.criterion = Criterion::traces, .depth = 7, .minimize = Minimize::prefix});
  expect_one_suite({.criterion = Criterion::traces, .depth = 25, .sample = 20, .seed = 3});
  expect_one_suite({.criterion = Criterion::traces, .depth = 6, .per_process = true, .sample = 9});
}

TEST(SameSuiteOnAllRanks, Ioco) {
  expect_one_suite({.criterion = Criterion::ioco, .depth = 5});
  expect_one_suite({.criterion = Criterion::transitions, .relation = iolts::Relation::ioco});
}

/// Remembered steps come in no order, and must keep their choices and their events.
TEST(SameSuiteOnAllRanks, RememberedSteps) {
  const TemporaryFolder folder;
  Options options{
      .errors = Errors::ignore, .folder = folder.path() + "/suite", .merge = true, .no_alt = true};
  options.model.read.paths = {folder.path() + "/model.pml"};
  write_file(options.model.read.paths.front(), R"(
    chan queue = [1] of {byte}; chan meet = [0] of {byte}; byte n, shown; bit a[2];
    active proctype maker() {
      do
      :: atomic { n < 2 -> queue!n; n++; printf("made %d\n", shown) }
      :: atomic { meet!n; if :: printf("left\n") :: printf("right\n"); a[n] = 0 fi }
      :: timeout -> break
      od
    }
    active proctype taker() {
      do
      :: d_step { queue?_; shown = 1 - shown }
      :: atomic { meet?1; assert(shown == 0); n = 0 }
      :: atomic { n == 2 -> do :: a[0] = 1 - a[0] :: printf("out\n"); break od }
      :: meet?2
      od
    })");
  for (const std::vector<std::string>& observed :
       {std::vector<std::string>{"print"}, {"chan=*", "change=n"}, {"print=made", "change=shown"}}) {
    options.observe.observe = observed;
    const std::string ordinary = suite_on(1, 1, 0, options, {.store = engine::StoreKind::flat});
    const engine::SearchOptions packed{.store = engine::StoreKind::packed,
                                       .stepping = engine::Stepping::remembered};
    EXPECT_TRUE(suite_on(1, 1, 0, options, packed) == ordinary) << observed.front();
    EXPECT_TRUE(suite_on(3, 2, 0, options, packed) == ordinary) << observed.front();
  }
}

}  // namespace
}  // namespace trawl::testgen
