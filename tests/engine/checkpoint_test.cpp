#include <glob.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <map>

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/portable.hpp"
#include "engine/checkpoint/checkpoint.hpp"
#include "engine/harness.hpp"
#include "engine/passes/state_space.hpp"

namespace {
std::atomic<bool> next_flush_fails = false;
}

/// Stands in for the C library's, as a network file system may report a full disk only here.
extern "C" int fsync(int fd) {
  if (!next_flush_fails.exchange(false)) return static_cast<int>(syscall(SYS_fsync, fd));
  errno = ENOSPC;
  return -1;
}

namespace trawl::engine {
namespace {

using testing::FunctionModel;
using testing::GraphModel;
using testing::random_graph;
using testing::torus_model;

class Checkpoint : public ::testing::Test {
 protected:
  Checkpoint() { options.checkpoint = {.folder = folder, .key = "key"}; }

  [[nodiscard]] static std::map<std::string, std::string> files_in(const std::string& path) {
    std::map<std::string, std::string> files;
    glob_t found{};
    glob((path + "/*").c_str(), 0, nullptr, &found);
    for (const std::string name : std::span(found.gl_pathv, found.gl_pathc)) {
      files[name.substr(path.size())] = read_file(name);
    }
    globfree(&found);
    return files;
  }

  void save_part_of(const Model& model, int ranks, std::uint64_t states) {
    SearchOptions limited = options;
    limited.max_states = states;
    ASSERT_TRUE(search_on(ranks, model, limited).saved);
  }

  void expect_refusal(const Model& model, const std::string& words) {
    const auto before = files_in(folder);
    simulate_ranks(2, 1, [&](Exchange& exchange) {
      try {
        static_cast<void>(search(model, exchange, options));
        ADD_FAILURE() << "not refused: " << words;
      } catch (const InputError& error) {
        EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
      }
    });
    EXPECT_TRUE(files_in(folder) == before);
  }

  TemporaryFolder temporary;
  std::string folder = temporary.path() + "/search";
  SearchOptions options = test_options();
};

TEST_F(Checkpoint, ResumesOnOtherRanksAndStoresWithTheSameResult) {
  for (std::uint64_t seed = 0; seed < 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937_64 random(seed);
    const GraphModel model(random_graph(seed, 600));
    options.keep_going = seed % 3 != 0;
    options.first_milestone = seed % 2 == 0 ? 40 : 10'000;
    options.max_states = 0;
    options.checkpoint.reset();
    const SearchResult undisturbed = search_on(1, model, options);

    options.checkpoint = {.folder = folder + std::to_string(seed), .key = "key"};
    SearchResult result;
    do {
      const std::uint64_t before = result.states;
      options.max_states = before + 1 + random() % 200;
      vary_store(options, random());
      result = search_on(1 + static_cast<int>(random() % 5), model, options, seed);
      ASSERT_EQ(result.resumed_states, before);
    } while (result.saved);
    expect_same_outcome(result, undisturbed);
    // Random ample sets, unlike a model's, do not keep coverage.
    EXPECT_TRUE(!result.complete || model.traits().expands_partially ||
                result.coverage == undisturbed.coverage);
  }
}

TEST_F(Checkpoint, GoesOnWithMoreRanksAfterTheMemoryLimit) {
  const FunctionModel model = torus_model(7, 4, 12);
  options.store = StoreKind::flat;
  options.memory = 1 << 20;
  const SearchResult first = search_on(1, model, options);
  ASSERT_TRUE(first.stop == Stop::memory_limit && first.saved);
  EXPECT_EQ(read_checkpoint_summary(folder).value().states, first.states);

  options.memory = 1 << 18;
  const auto before = files_in(folder);
  EXPECT_EQ(search_on(1, model, options).stop, Stop::memory_limit);
  EXPECT_TRUE(files_in(folder) == before);

  options.memory = 1 << 20;
  const SearchResult last = search_on(6, model, options);
  EXPECT_TRUE(last.complete);
  EXPECT_EQ(last.states, 16384);
  EXPECT_EQ(last.transitions, 7 * 16384);
}

TEST_F(Checkpoint, SurvivesAHundredKillsAtRandomMoments) {
  const FunctionModel torus = torus_model(3, 40);
  const FunctionModel model(State(3), [&](StateView state, Successors& out) {
    return std::ranges::count(state, std::byte{39}) == 3 ? Expansion::deadlock
                                                         : torus.stepper()->expand(state, out);
  });
  const SearchResult undisturbed = search_on(1, model, test_options());
  std::mt19937 random(1);
  const auto saved_states = [&] {
    return read_checkpoint_summary(folder).value_or(CheckpointSummary()).states;
  };
  for (int kills = 0; kills < 100; std::filesystem::remove_all(folder)) {
    // Saving at every level means that most kills come during a save, a fold or a spill.
    options.checkpoint->period = {};
    for (; kills < 100 && saved_states() < undisturbed.states * 3 / 4; ++kills) {
      const std::uint64_t before = saved_states();
      const pid_t child = fork();
      if (child == 0) {
        vary_store(options, kills);
        search_on(1 + kills % 4, model, options);
        std::_Exit(0);
      }
      bool ended = false;
      while (saved_states() == before && !(ended = waitpid(child, nullptr, WNOHANG) != 0)) usleep(500);
      ASSERT_FALSE(ended);
      usleep(random() % 5000);
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
    }
    options.checkpoint->period = std::chrono::hours(1);
    const SearchResult result = search_on(2, model, options);
    EXPECT_GT(result.resumed_states, 0);
    expect_same_outcome(result, undisturbed);
  }
}

TEST_F(Checkpoint, KeepsTheLastGoodOneWhenTheDiskIsFull) {
  const FunctionModel model = torus_model(7, 4);
  save_part_of(model, 1, 100);
  const auto before = files_in(folder);
  std::string failure;
  options.checkpoint->on_failure = [&](const std::string& message) { failure = message; };
  options.max_states = 10'000;

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const SearchResult result = search_on(1, model, options);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_FALSE(result.saved);
  EXPECT_NE(failure.find("cannot write " + folder), std::string::npos);
  EXPECT_TRUE(files_in(folder) == before);
}

TEST_F(Checkpoint, KeepsTheLastGoodOneWhenOneRankCannotFlush) {
  const FunctionModel model = torus_model(7, 4);
  save_part_of(model, 1, 100);
  const auto before = files_in(folder);
  std::atomic<int> told = 0;
  options.checkpoint->on_failure = [&](const std::string& message) {
    told += message.starts_with("cannot write " + folder) ? 1 : 0;
  };
  options.max_states = 10'000;

  next_flush_fails = true;
  EXPECT_FALSE(search_on(3, model, options).saved);
  EXPECT_EQ(told, 3);
  EXPECT_TRUE(files_in(folder) == before);
}

TEST_F(Checkpoint, NeverClaimsASaveOnceItsFileHasLostStates) {
  const FunctionModel torus = torus_model(1, 250);
  bool searching = false;
  const FunctionModel model(State(1), [&](StateView state, Successors& out) {
    // Time for each save to reach the disk, so that several follow the loss.
    if (searching) usleep(2000);
    if (searching && state[0] == std::byte{20}) {
      EXPECT_EQ(truncate((folder + "/states-0-0").c_str(), 0), 0);
    }
    return torus.stepper()->expand(state, out);
  });
  std::string failure;
  options.checkpoint->on_failure = [&](const std::string& message) { failure = message; };
  options.checkpoint->period = {};
  options.max_states = 100;
  options.on_sync = [&] { searching = true; };
  EXPECT_FALSE(search_on(1, model, options).saved);
  EXPECT_NE(failure.find("has lost some of what was saved"), std::string::npos) << failure;
}

TEST_F(Checkpoint, RefusesAnotherSearch) {
  const FunctionModel model = torus_model(4, 4);
  options.reactions[Fault::deadlock] = Reaction::ignore;
  save_part_of(model, 3, 50);
  expect_refusal(torus_model(4, 5), "in a form that this version");
  options.reactions = {};
  expect_refusal(model, "ignored a kind of fault");
  options.checkpoint->key = "other";
  expect_refusal(model, "belongs to another model");
  options.store = StoreKind::bitstate;
  expect_refusal(model, "exact store");
}

TEST_F(Checkpoint, RefusesAnyDamageByName) {
  const FunctionModel model = torus_model(3, 3);
  // One run for each kind of block.
  save_part_of(model, 2, 3);
  vary_store(options, 2);
  save_part_of(model, 1, 8);
  vary_store(options, 3);
  save_part_of(model, 2, 20);
  for (const auto& [name, bytes] : files_in(folder)) {
    const std::string path = folder + name;
    for (std::size_t at = 0; at < bytes.size(); at += 23) {
      std::string flipped = bytes;
      flipped[at] ^= 4;
      write_file(path, flipped);
      expect_refusal(model, path);
      write_file(path, bytes.substr(0, at));
      expect_refusal(model, path);
    }
    unlink(path.c_str());
    if (name != "/manifest") expect_refusal(model, path);
    write_file(path, bytes);
  }
  EXPECT_EQ(search_on(1, model, options).states, 27);
}

TEST(Portable, RefusesAByteThatIsNoTruthValue) {
  bool value = false;
  // The first byte tells the byte order.
  EXPECT_TRUE(read_portable("\x01\x01", value) && value);
  EXPECT_FALSE(read_portable("\x01\x02", value));
}

TEST_F(Checkpoint, KeepsTheSurvivorsOfLaterWork) {
  const FunctionModel model = torus_model(5, 5);
  const auto run = [&](int ranks, std::optional<std::uint64_t> expected_stage, std::uint64_t next_stage) {
    simulate_ranks(ranks, 1, [&](Exchange& exchange) {
      StateSpace space(model, exchange, options);
      const SearchResult result = space.explore();
      EXPECT_TRUE(result.complete);
      EXPECT_EQ(result.transitions, 5 * 3125);
      const auto survives = [&](StateId id, std::uint64_t stage) {
        return space.state(id)[stage] == std::byte{2};
      };
      std::vector<bool> loaded(space.size());
      EXPECT_EQ(space.load_survivors([&](StateId id) { loaded[id] = true; }), expected_stage);
      for (StateId id = 0; id < space.size(); ++id)
        EXPECT_EQ(loaded[id], expected_stage && survives(id, *expected_stage));
      EXPECT_TRUE(space.save([&](StateId id) { return survives(id, next_stage); }, next_stage));
    });
  };
  run(3, std::nullopt, 1);
  run(2, 1, 4);
  run(1, 4, 0);
  // The manifest, the first run's states, and the last run's survivors.
  EXPECT_EQ(files_in(folder).size(), 1 + 3 + 1);
}

/// The fixture was saved by two runs of this model, on two and three ranks. Neither may ever change.
FunctionModel fixture_model() {
  return {{}, [](StateView state, Successors& out) {
            if (state.size() == 90) return Expansion::deadlock;
            for (const int value : {0, 7}) {
              State next(state.begin(), state.end());
              next.resize(state.size() + 10, std::byte(value));
              out.add(next).flags = state.size() == 20 && value == 7 ? edge_flag::assertion : 0;
            }
            return Expansion::complete;
          }};
}

/// Its runs saved bytes on two ranks, keys on three, and folded keys on one.
TEST_F(Checkpoint, ResumesTheFixtureOfFormat2InEveryStore) {
  options.keep_going = true;
  options.checkpoint->folder = temporary.path();
  for (const auto& [name, bytes] : files_in("tests/engine/fixtures/checkpoint-2"))
    write_file(temporary.path() + name, bytes);
  for (int store = 0; store < 5; ++store) {
    vary_store(options, store);
    const SearchResult result = search_on(1 + store % 3, fixture_model(), options);
    EXPECT_EQ(result.resumed_states, 255);
    EXPECT_EQ(result.states, 1023);
    EXPECT_EQ(result.transitions, 1022);
    EXPECT_TRUE(result.findings[Fault::assertion] == (Finding{{.choices = {0, 0, 1}}}));
    EXPECT_TRUE(result.findings[Fault::deadlock] == (Finding{{.choices = std::vector<std::uint32_t>(9)}}));
  }
}

TEST_F(Checkpoint, ResumesTheFixtureOfFormat1) {
  options.keep_going = true;
  options.checkpoint->folder = temporary.path();
  for (const auto& [name, bytes] : files_in("tests/engine/fixtures/checkpoint-1")) {
    write_file(temporary.path() + name, bytes);
  }
  const SearchResult result = search_on(4, fixture_model(), options);
  EXPECT_EQ(result.resumed_states, 255);
  EXPECT_EQ(result.states, 1023);
  EXPECT_EQ(result.transitions, 1022);
  EXPECT_TRUE(result.findings[Fault::assertion] == (Finding{{.choices = {0, 0, 1}}}));
  EXPECT_TRUE(result.findings[Fault::deadlock] == (Finding{{.choices = std::vector<std::uint32_t>(9)}}));
}

}  // namespace
}  // namespace trawl::engine
