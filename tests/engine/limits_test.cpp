#include <sys/stat.h>

#include <fstream>

#include "base/files.hpp"
#include "engine/common/machine.hpp"
#include "engine/harness.hpp"

namespace trawl::engine {
namespace {

using testing::FunctionModel;
using testing::torus_model;

TEST(Limits, MemoryEndsTheSearchInGoodOrder) {
  for (const StoreKind store : {StoreKind::automatic, StoreKind::flat, StoreKind::tree}) {
    for (const int ranks : {1, 3}) {
      SearchOptions options = test_options(2, store);
      options.memory = 1 << 20;
      const SearchResult result = search_on(ranks, torus_model(8, 100, 6), options);
      EXPECT_EQ(result.stop, Stop::memory_limit);
      EXPECT_FALSE(result.complete);
      EXPECT_GT(result.states, 1000);
      for (const RankStatistics& rank : result.ranks) EXPECT_LE(rank.store_bytes, options.memory);
    }
  }
}

TEST(Limits, NoMemoryAtAllIsNoProof) {
  SearchOptions options = test_options();
  options.memory = 1;
  for (const StoreKind store :
       {StoreKind::automatic, StoreKind::tree, StoreKind::fingerprint, StoreKind::bitstate}) {
    options.store = store;
    EXPECT_EQ(search_on(1, torus_model(2, 2), options).stop, Stop::memory_limit);
  }
}

TEST(Limits, MemoryBoundsTheWholeProcess) {
  const auto stays_within = [] {
    constexpr std::uint64_t limit = 96 << 20;
    // The peak so far is the parent's.
    std::ofstream("/proc/self/clear_refs") << "5";
    const SearchResult result = search(torus_model(6, 100, 40), *single_rank(),
                                       {.threads = 2, .memory = limit, .store = StoreKind::flat});
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    std::uint64_t peak = 0;
    status >> peak;
    return result.stop == Stop::memory_limit && peak << 10 > limit / 3 && peak << 10 <= limit;
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(stays_within() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

TEST(Limits, AutomaticStoreTurnsToATreeWhenMemoryIsShort) {
  // Each counter fills all of its 50 bytes, so that the states outgrow a key.
  const FunctionModel model(State(8 * 50), [](StateView state, Successors& out) {
    for (std::size_t at = 0; at < state.size(); at += 50)
      std::ranges::fill(out.bytes_of(out.add(state)).subspan(at, 50), std::byte((int(state[at]) + 1) % 4));
    return Expansion::complete;
  });
  for (const int ranks : {1, 2}) {
    SearchOptions options = test_options(2);
    options.memory = (16 << 20) / ranks;
    const SearchResult result = search_on(ranks, model, options);
    EXPECT_TRUE(result.complete);
    EXPECT_EQ(result.store, StoreKind::tree);
    EXPECT_EQ(result.states, 65536);
    EXPECT_EQ(result.transitions, 8 * 65536);
    EXPECT_EQ(result.depth, 24);
    options.store = StoreKind::flat;
    EXPECT_EQ(search_on(ranks, model, options).stop, Stop::memory_limit);
  }
}

TEST(Limits, AnInterruptOfOneRankStopsAll) {
  const FunctionModel torus = torus_model(8, 100);
  simulate_ranks(3, 1, [&](Exchange& exchange) {
    std::atomic<bool> interrupt = false;
    std::atomic<int> expansions = 0;
    const FunctionModel model(State(8), [&](StateView state, Successors& out) {
      if (++expansions == 3000 && exchange.rank() == 1) interrupt = true;
      return torus.stepper()->expand(state, out);
    });
    SearchOptions options = test_options(2);
    options.interrupt = &interrupt;
    EXPECT_EQ(search(model, exchange, options).stop, Stop::interrupted);
  });
}

TEST(Limits, TheDeadlineEndsAnEndlessSearch) {
  SearchOptions options = test_options();
  options.deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
  std::uint64_t reported = 0;
  options.on_progress = [&](const Progress& progress) { reported = progress.states; };
  EXPECT_EQ(search_on(1, torus_model(8, 100), options).stop, Stop::time_limit);
  EXPECT_GT(reported, 0);
}

TEST(Limits, TheTightestControlGroupCounts) {
  const TemporaryFolder root;
  for (const char* folder : {"/proc", "/proc/self", "/sys", "/sys/fs", "/sys/fs/cgroup", "/sys/fs/cgroup/job",
                             "/sys/fs/cgroup/job/step", "/sys/fs/cgroup/memory"}) {
    mkdir((root.path() + folder).c_str(), 0700);
  }
  EXPECT_EQ(cgroup_memory_left(root.path()), std::nullopt);

  write_file(root.path() + "/proc/self/cgroup", "0::/job/step\n");
  write_file(root.path() + "/sys/fs/cgroup/job/step/memory.max", "max\n");
  write_file(root.path() + "/sys/fs/cgroup/job/memory.max", "5000\n");
  write_file(root.path() + "/sys/fs/cgroup/job/memory.stat", "file 3000\nanon 1000\n");
  EXPECT_EQ(cgroup_memory_left(root.path()), 4000);
  write_file(root.path() + "/sys/fs/cgroup/job/memory.high", "3000\n");
  write_file(root.path() + "/sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\nshmem 500\n");
  EXPECT_EQ(cgroup_memory_left(root.path()), 1500);

  write_file(root.path() + "/sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cores(root.path()), std::nullopt);
  write_file(root.path() + "/sys/fs/cgroup/job/cpu.max", "350000 100000\n");
  EXPECT_EQ(cgroup_cores(root.path()), 4);

  write_file(root.path() + "/proc/self/cgroup", "5:cpu:/\n4:memory:/not/mounted\n");
  write_file(root.path() + "/sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n");
  EXPECT_EQ(cgroup_memory_left(root.path()), 700);

  write_file(root.path() + "/proc/self/cgroup", "6:cpuset:/job\n5:cpu,cpuacct:/\n");
  mkdir((root.path() + "/sys/fs/cgroup/cpu").c_str(), 0700);
  write_file(root.path() + "/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write_file(root.path() + "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cgroup_cores(root.path()), std::nullopt);
  write_file(root.path() + "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(cgroup_cores(root.path()), 2);
}

}  // namespace
}  // namespace trawl::engine
