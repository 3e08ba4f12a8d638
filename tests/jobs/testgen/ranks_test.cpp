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
std::string suite_on(int ranks, unsigned threads, std::uint64_t seed, const Options& options) {
  engine::simulate_ranks(ranks, seed, [&](engine::Exchange& exchange) {
    const RunOptions run{
        .search = {.threads = threads, .memory_covers_process = false}, .quiet = true, .json = "-"};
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
    EXPECT_EQ(suite_on(5, 1, seed, options), alone) << "seed " << seed;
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

}  // namespace
}  // namespace trawl::testgen
