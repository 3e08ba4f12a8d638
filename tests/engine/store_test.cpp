// These use plain threads, so that ThreadSanitizer can judge them.

#include "engine/store/store.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <thread>

#include "engine/common/hash.hpp"
#include "engine/common/state_list.hpp"

namespace trawl::engine {
namespace {

using StoreMaker = std::unique_ptr<Store> (*)(MemoryBudget&, const StoreOptions&);

/// Distinct states that share most of their bytes. With a size of 0 they have every length up to 500, some in
/// long runs.
StateList distinct_states(std::uint32_t count, std::size_t size) {
  StateList states;
  for (std::uint32_t number = 0; number < count; ++number) {
    State state(size != 0    ? size
                : number < 4 ? number
                             : 4 + (number / 1000 % 2 == 0 ? number : number / 150) % 497);
    if (state.size() >= 4) std::memcpy(state.data() + number % 2 * (state.size() - 4), &number, 4);
    if (state.size() > 8) state[4] = std::byte(number % 2);
    states.add(state);
  }
  return states;
}

std::vector<Candidate> candidates_for(const StateList& states, unsigned hash_bits = 64) {
  std::vector<Candidate> all;
  for (std::size_t i = 0; i < states.size(); ++i) {
    all.push_back({.bytes = states[i].data(),
                   .size = static_cast<std::uint32_t>(states[i].size()),
                   .hash = StateHasher(hash_bits)(states[i])});
  }
  return all;
}

/// Inserts in batches of random size, until memory runs out. Returns the ids so far.
std::vector<StateId> insert_all(Store::Handle& handle, std::span<const Candidate> all, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<StateId> ids(all.size());
  for (std::size_t done = 0, count = 0; done < all.size(); done += count) {
    count = std::min<std::size_t>(1 + random() % largest_batch, all.size() - done);
    if (handle.insert(all.subspan(done, count), &ids[done])) continue;
    ids.resize(done);
    break;
  }
  return ids;
}

void race_to_insert(StoreMaker make, std::uint32_t count, std::size_t size, const StoreOptions& options) {
  const StateList states = distinct_states(count, size);
  const std::vector<Candidate> all = candidates_for(states, options.hash_bits);
  MemoryBudget budget(256 << 20);
  std::unique_ptr<Store> store = make(budget, options);
  std::vector<std::vector<StateId>> ids(options.threads);
  std::vector<std::jthread> threads;
  for (unsigned thread = 0; thread < options.threads; ++thread) {
    threads.emplace_back([&, thread] { ids[thread] = insert_all(*store->handle(thread), all, thread); });
  }
  threads.clear();

  ASSERT_EQ(store->size(), count);
  for (const std::vector<StateId>& theirs : ids) ASSERT_TRUE(theirs == ids.front());
  const auto handle = store->handle(0);
  for (std::uint32_t i = 0; i < count; ++i) {
    ASSERT_LT(ids[0][i], count);
    ASSERT_TRUE(std::ranges::equal(handle->read({&ids[0][i], 1}).front(), states[i]));
    StateId found = no_state;
    handle->find({&all[i], 1}, &found);
    ASSERT_EQ(found, ids[0][i]);
  }
  store.reset();
  EXPECT_EQ(budget.used(), 0);
}

TEST(Store, FlatGivesRacingThreadsOneIdPerState) { race_to_insert(flat_store, 30'000, 0, {.threads = 4}); }
TEST(Store, FlatOfFixedSizeGrowsUnderRacingThreads) {
  race_to_insert(flat_store, 200'000, 13, {.threads = 4});
}
TEST(Store, FlatSurvivesAWeakHash) { race_to_insert(flat_store, 6000, 0, {.threads = 3, .hash_bits = 6}); }
TEST(Store, OneThreadFindsRepeatsWithinABatch) {
  const StateList states = distinct_states(20'000, 0);
  for (const unsigned hash_bits : {64U, 9U}) {
    const std::vector<Candidate> distinct = candidates_for(states, hash_bits);
    std::mt19937 random(hash_bits);
    std::vector<Candidate> all;
    for (std::size_t i = 0; i < distinct.size(); ++i) {
      all.push_back(distinct[i]);
      all.push_back(distinct[i - random() % std::min<std::size_t>(i + 1, 300)]);
    }
    MemoryBudget budget(64 << 20);
    const auto store = flat_store(budget, {.hash_bits = hash_bits});
    const auto handle = store->handle(0);
    const std::vector<StateId> ids = insert_all(*handle, all, 1);
    ASSERT_EQ(ids.size(), all.size());
    EXPECT_EQ(store->size(), distinct.size());
    for (std::size_t i = 0; i < all.size(); ++i)
      ASSERT_TRUE(std::ranges::equal(handle->read({&ids[i], 1}).front(), all[i].view()));
  }
}

// Ranks on different processors must agree on a state's owner.
TEST(Store, HashDoesNotDependOnVectorWidth) {
  const StateList states = distinct_states(1000, 0);
  for (std::size_t i = 0; i < states.size(); ++i)
    ASSERT_EQ(StateHasher()(states[i]), XXH3_64bits(states[i].data(), states[i].size()) * 0x9E3779B97F4A7C15);
}

TEST(Store, TellsApartStatesThatDifferInOneByteAndHaveOneHash) {
  StateList states;
  for (std::size_t size = 1; size <= 70; ++size) {
    for (std::size_t at = 0; at <= size; ++at) {
      State state(size);
      if (at < size) state[at] = std::byte{1};
      states.add(state);
    }
  }
  for (const StoreMaker make : {flat_store, tree_store}) {
    MemoryBudget budget(16 << 20);
    const auto store = make(budget, {.hash_bits = 1});
    insert_all(*store->handle(0), candidates_for(states, 1), 1);
    EXPECT_EQ(store->size(), states.size());
  }
}

TEST(Store, TreeGivesRacingThreadsOneIdPerState) { race_to_insert(tree_store, 30'000, 0, {.threads = 4}); }
TEST(Store, TreeGrowsUnderRacingThreads) { race_to_insert(tree_store, 200'000, 13, {.threads = 4}); }

TEST(Store, KeepsWhatItHasWhenMemoryRunsOutAndGoesOnWithMore) {
  const StateList states = distinct_states(40'000, 0);
  const std::vector<Candidate> all = candidates_for(states);
  for (const StoreMaker make : {flat_store, tree_store}) {
    MemoryBudget budget(64 << 20);
    budget.hold_back(63 << 20);
    const auto store = make(budget, {});
    const auto handle = store->handle(0);
    const std::vector<StateId> early = insert_all(*handle, all, 1);
    EXPECT_GT(early.size(), 0);
    EXPECT_LT(early.size(), all.size());
    EXPECT_LE(budget.used(), 1 << 20);

    budget.hold_back(0);
    const std::vector<StateId> ids = insert_all(*handle, all, 2);
    EXPECT_EQ(store->size(), all.size());
    EXPECT_TRUE(std::equal(early.begin(), early.end(), ids.begin()));
  }
}

TEST(Store, LossyStoresEstimateTheirMisses) {
  const StateList states = distinct_states(200'000, 9);
  const auto check = [&](StoreMaker make, std::uint64_t memory, unsigned hash_bits) {
    MemoryBudget budget(memory);
    const auto store = make(budget, {.hash_bits = hash_bits});
    ASSERT_EQ(insert_all(*store->handle(0), candidates_for(states, hash_bits), 1).size(), states.size());
    const auto missed = static_cast<double>(states.size() - store->size());
    EXPECT_NEAR(store->expected_misses(), missed, 10 + missed / 4);
  };
  check(fingerprint_store, 16 << 20, 24);
  check(bitstate_store, 5 << 20, 64);
}

}  // namespace
}  // namespace trawl::engine
