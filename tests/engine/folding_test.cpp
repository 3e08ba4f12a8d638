#include <filesystem>
#include <numeric>
#include <set>

#include "base/files.hpp"
#include "engine/folding/key_chunk.hpp"
#include "engine/folding/key_diagram.hpp"
#include "engine/folding/key_sort.hpp"
#include "engine/folding/sorted_runs.hpp"
#include "engine/harness.hpp"

namespace trawl::engine {
namespace {

using testing::FunctionModel;
using testing::torus_model;

class OneThread final : public TaskRunner {
 public:
  void for_tasks(std::uint64_t count, const Task& task) override {
    while (count > 0) task(0, --count);
  }
  Stop stop_due() override { return Stop::none; }
};

/// The most significant word first, so that a std::set has the order of keys.
using Number = std::array<KeyWord, 3>;

std::set<Number> random_numbers(std::mt19937_64& random, std::size_t count, std::size_t words) {
  std::set<Number> numbers;
  while (count-- > 0) {
    Number number{};
    for (std::size_t w = 0; w < words; ++w)
      number[2 - w] = random() & (w == 0 ? 0xC00000400000F0F3 : 0x8000000000000001);
    numbers.insert(number);
  }
  return numbers;
}

std::vector<KeyWord> keys_from(const auto& numbers, std::size_t words) {
  std::vector<KeyWord> keys;
  for (const Number& number : numbers) keys.insert(keys.end(), number.rbegin(), number.rbegin() + words);
  return keys;
}

TEST(Folding, SortsAndCompressesKeys) {
  std::mt19937_64 random(1);
  for (const std::size_t count : {0, 1, 70, 6000}) {
    for (const std::size_t words : {1, 2, 3}) {
      const std::set<Number> numbers = random_numbers(random, count, words);
      std::vector<Number> shuffled(numbers.begin(), numbers.end());
      std::ranges::shuffle(shuffled, random);
      std::vector<KeyWord> keys = keys_from(shuffled, words);
      std::vector<KeyWord> scratch(keys.size());
      const std::vector<std::uint64_t> bounds{0, numbers.size() / 9, numbers.size() / 5, numbers.size()};
      for (std::size_t run = 0; run < 3; ++run)
        sort_keys(keys.data() + bounds[run] * words, scratch.data(), bounds[run + 1] - bounds[run], words);
      OneThread runner;
      merge_runs(keys.data(), scratch.data(), bounds, words, runner);
      ASSERT_EQ(keys, keys_from(numbers, words));

      ChunkCoder coder;
      Bytes chunk;
      coder.encode(keys.data(), numbers.size(), words, chunk);
      ASSERT_TRUE(coder.decode(chunk, 3, keys));
      EXPECT_EQ(keys, keys_from(numbers, 3));
    }
  }
}

TEST(Folding, TheDiagramAndTheFilesHoldWhatASetHolds) {
  std::mt19937_64 random(2);
  MemoryBudget budget(64 << 20);
  SpillSpace spill;
  OneThread runner;
  KeyDiagram diagram(budget, 1);
  SortedRuns runs(spill, 1);
  std::set<Number> finished;
  std::set<Number> all;
  for (std::size_t round = 0; round < 24; ++round) {
    const std::size_t words = 1 + round / 8;
    const std::set<Number> some = random_numbers(random, 1 + random() % 3000, words);
    std::vector<KeyWord> keys = keys_from(some, words);
    std::vector<Number> fresh;
    for (const Number& number : some) {
      Seen seen{};
      diagram.look_up(keys_from(std::vector<Number>{number}, words).data(), 1, words, &seen);
      ASSERT_EQ(seen, finished.contains(number) ? Seen::in_finished_level
                      : all.contains(number)    ? Seen::in_open_level
                                                : Seen::never);
      if (all.insert(number).second) fresh.push_back(number);
    }
    diagram.add(keys.data(), some.size(), words, runner);

    std::vector<std::uint8_t> marks(some.size());
    std::uint64_t count =
        runs.subtract(Seen::in_finished_level, keys.data(), some.size(), words, marks.data(), runner);
    EXPECT_EQ(count,
              std::ranges::count_if(some, [&](const Number& number) { return !finished.contains(number); }));
    count = runs.subtract(Seen::in_open_level, keys.data(), count, words, marks.data(), runner);
    keys.resize(count * words);
    ASSERT_EQ(keys, keys_from(fresh, words));
    runs.add(keys.data(), count, words, runner);

    if (random() % 3 == 0) diagram.collect_garbage();
    if (random() % 2 == 0) continue;
    diagram.finish_level();
    runs.finish_level(runner);
    finished = all;
  }

  ASSERT_TRUE(diagram.number_keys());
  const std::vector<KeyWord> sorted = keys_from(all, 3);
  std::vector<StateId> numbers(OldKeys::largest_batch);
  std::ranges::generate(numbers, [&] { return random() % all.size(); });
  std::vector<KeyWord> keys(numbers.size() * 3);
  diagram.keys_of(numbers, 3, keys.data());
  for (std::size_t i = 0; i < numbers.size(); ++i)
    ASSERT_TRUE(same_key(&keys[3 * i], &sorted[3 * numbers[i]], 3));
  std::vector<StateId> found(numbers.size());
  diagram.numbers_of(keys.data(), numbers.size(), 3, found.data());
  EXPECT_EQ(found, numbers);
}

/// So many states, each of which is its number scrambled over eight bytes. No diagram makes them small. The
/// last is a deadlock.
FunctionModel scrambled_model(std::uint64_t count) {
  constexpr std::uint64_t factor = 0x9E3779B97F4A7C15;
  constexpr std::uint64_t inverse = 0xF1DE83E19937733D;
  return {State(8), [=](StateView state, Successors& out) {
            const std::uint64_t number = Unpacker(state).get<std::uint64_t>() * inverse;
            if (number == count - 1) return Expansion::deadlock;
            for (const std::uint64_t next : {2 * number % count, (2 * number + 1) % count}) {
              const std::uint64_t scrambled = next * factor;
              out.add(std::as_bytes(std::span(&scrambled, 1)));
            }
            return Expansion::complete;
          }};
}

class ShortOfMemory : public ::testing::Test {
 protected:
  ShortOfMemory() {
    options.memory = 4 << 20;
    options.keep_going = true;
    options.spill_folder = temporary.path() + "/files";
  }

  SearchResult roomy(const Model& model) const {
    SearchOptions ample = options;
    ample.memory = 256 << 20;
    ample.checkpoint.reset();
    return search_on(1, model, ample);
  }

  TemporaryFolder temporary;
  SearchOptions options = test_options(2);
};

TEST_F(ShortOfMemory, RegularStatesAreFoldedAndNeedNoFiles) {
  const SearchResult result = search_on(1, torus_model(6, 10), options);
  EXPECT_TRUE(result.complete);
  EXPECT_EQ(result.states, 1'000'000);
  EXPECT_EQ(result.transitions, 6'000'000);
  EXPECT_EQ(result.store, StoreKind::compact);
  EXPECT_EQ(result.spilled_bytes, 0);
}

TEST_F(ShortOfMemory, RandomStatesGoToFilesAndGiveTheSameTrace) {
  const FunctionModel model = scrambled_model(700'001);
  const SearchResult expected = roomy(model);
  ASSERT_EQ(expected.states, 700'001);
  for (const int ranks : {1, 2}) {
    const SearchResult result = search_on(ranks, model, options);
    expect_same_outcome(result, expected);
    EXPECT_GT(result.spilled_bytes, 8 * expected.states);
    EXPECT_TRUE(std::filesystem::is_empty(options.spill_folder));
  }
}

TEST_F(ShortOfMemory, AFullDiskIsNoProofAndKeepsTheCheckpoint) {
  const FunctionModel model = scrambled_model(500'001);
  options.checkpoint = {.folder = temporary.path() + "/search", .key = "key"};
  options.spill_limit = 0;
  EXPECT_EQ(search_on(1, model, options).stop, Stop::memory_limit);
  options.spill_limit = 5 << 20;
  const SearchResult stopped = search_on(1, model, options);
  EXPECT_EQ(stopped.stop, Stop::disk_limit);
  EXPECT_TRUE(stopped.saved && !stopped.complete);
  options.spill_limit = 1 << 30;
  const SearchResult resumed = search_on(2, model, options);
  EXPECT_EQ(resumed.resumed_states, stopped.states);
  expect_same_outcome(resumed, roomy(model));
}

TEST_F(ShortOfMemory, LossyStoresSpareTheFilesOfOldKeys) {
  const FunctionModel model = scrambled_model(400'001);
  options.memory = 8 << 20;
  const SearchResult exact = search_on(1, model, options);
  for (const StoreKind store : {StoreKind::fingerprint, StoreKind::bitstate}) {
    options.store = store;
    const SearchResult result = search_on(1, model, options);
    EXPECT_FALSE(result.exact);
    EXPECT_GT(result.expected_misses, 0);
    EXPECT_NEAR(result.states, exact.states, 10 + 30 * result.expected_misses);
    EXPECT_LT(result.spilled_bytes, exact.spilled_bytes);
  }
}

TEST_F(ShortOfMemory, ASliceWithMoreSuccessorsThanTheTableHoldsIsDivided) {
  const FunctionModel model({}, [](StateView state, Successors& out) {
    for (std::uint16_t value = 0; state.size() < 4 && value < 700; ++value) {
      State next(state.begin(), state.end());
      Packer(next).put(value);
      out.add(next);
    }
    return state.size() < 4 ? Expansion::complete : Expansion::proper_end;
  });
  for (const Folding folding : {Folding::always, Folding::on_disk}) {
    options.folding = folding;
    const SearchResult result = search_on(1, model, options);
    EXPECT_TRUE(result.complete);
    EXPECT_EQ(result.states, 1 + 700 + 700 * 700);
    EXPECT_EQ(result.transitions, 700 + 700 * 700);
  }
}

}  // namespace
}  // namespace trawl::engine
