// These use plain threads, so that ThreadSanitizer can judge them.

#include "engine/store/key_table.hpp"

#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <random>
#include <thread>

namespace trawl::engine {
namespace {

/// Distinct keys, which differ in any of their words.
std::vector<KeyWord> distinct_keys(std::size_t count, std::size_t words) {
  std::vector<KeyWord> keys(count * words);
  for (std::size_t i = 0; i < count; ++i) keys[i * words + i % words] = i * 0x10001;
  return keys;
}

/// Inserts in batches of random size, starting anywhere.
void insert_keys(KeyTable& table, unsigned thread, const std::vector<KeyWord>& keys, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::size_t count = keys.size() / table.words();
  std::array<StateId, KeyTable::largest_batch> ids;
  for (std::size_t done = 0, at = random() % 2 * count / 2, size = 0; done < count;
       done += size, at = (at + size) % count) {
    size = std::min({1 + random() % ids.size(), count - at, count - done});
    ASSERT_TRUE(table.insert(thread, &keys[at * table.words()], size, ids.data()));
  }
}

void expect_each_once(KeyTable& table, const std::vector<KeyWord>& keys) {
  table.close_gaps();
  const std::size_t words = table.words();
  ASSERT_EQ(table.size(), keys.size() / words);
  for (std::size_t at = 0; at < keys.size(); at += words) {
    StateId id = no_state;
    table.find(&keys[at], 1, &id);
    ASSERT_LT(id, table.size());
    ASSERT_TRUE(same_key(table.key(id), &keys[at], words));
  }
}

void race_for_keys(std::size_t count, std::size_t words, const KeyTable::Options& options) {
  const std::vector<KeyWord> keys = distinct_keys(count, words);
  MemoryBudget budget(64 << 20);
  KeyTable table(budget, words, options);
  std::vector<std::jthread> threads;
  for (unsigned thread = 0; thread < options.threads; ++thread)
    threads.emplace_back([&, thread] { insert_keys(table, thread, keys, thread); });
  threads.clear();
  expect_each_once(table, keys);
}

TEST(KeyTable, GrowsUnderRacingThreads) {
  for (const std::size_t words : {1, 2, 7}) race_for_keys(120'000 / words, words, {.threads = 4});
}
TEST(KeyTable, TurnsToWideSlots) { race_for_keys(100'000, 1, {.threads = 3, .most_narrow_slots = 40'000}); }
TEST(KeyTable, SurvivesAWeakHash) { race_for_keys(3000, 2, {.threads = 3, .hash_bits = 4}); }

TEST(KeyTable, KeepsItsKeysWhenTheyGetMoreWords) {
  std::vector<KeyWord> keys = distinct_keys(5000, 2);
  MemoryBudget budget(16 << 20);
  KeyTable table(budget, 2, {});
  insert_keys(table, 0, keys, 1);
  table.close_gaps();
  ASSERT_TRUE(table.reserve_words(5));
  table.widen(5);
  keys.resize(5000 * 5);
  widen_keys(keys.data(), 5000, 2, 5);
  insert_keys(table, 0, keys, 2);
  expect_each_once(table, keys);
}

// ThreadSanitizer holds signals back.
#ifndef __SANITIZE_THREAD__
std::atomic<bool> is_paused = false;
std::atomic<bool> may_resume = false;

void pause_here(int /*signal*/) {
  is_paused = true;
  while (!may_resume) sched_yield();
  is_paused = false;
}

// A signal stops one thread at whichever instruction it has reached, a seeded time after its batch began.
// Another thread must then get all of the same keys in. If it waited for the first, the test would never end.
TEST(KeyTable, GoesOnWhileAThreadIsPausedAnywhere) {
  constexpr std::size_t rounds = 150;
  constexpr std::size_t batch = KeyTable::largest_batch;
  const std::vector<KeyWord> keys = distinct_keys(rounds * batch, 1);
  MemoryBudget budget(64 << 20);
  KeyTable table(budget, 1, {.threads = 2});
  // Only growth is cooperative, so it comes beforehand.
  insert_keys(table, 0, distinct_keys(2 * rounds * batch, 1), 1);
  table.close_gaps();
  table.restart(4 * rounds * batch, 2 * rounds * batch);

  const auto usual = std::signal(SIGALRM, pause_here);
  std::mt19937 random(1);
  for (std::size_t round = 0; round < rounds; ++round) {
    may_resume = false;
    std::jthread paused([&, delay = 1 + random() % 15'000] {
      sigevent event{};
      event.sigev_notify = SIGEV_THREAD_ID;
      event.sigev_signo = SIGALRM;
      event._sigev_un._tid = gettid();
      timer_t timer{};
      timer_create(CLOCK_MONOTONIC, &event, &timer);
      const itimerspec when{.it_value = {.tv_nsec = static_cast<long>(delay)}};
      timer_settime(timer, 0, &when, nullptr);
      std::array<StateId, batch> ids;
      while (!may_resume) EXPECT_TRUE(table.insert(0, &keys[round * batch], batch, ids.data()));
      timer_delete(timer);
    });
    while (!is_paused) sched_yield();
    std::array<StateId, batch> inserted;
    std::array<StateId, batch> found;
    EXPECT_TRUE(table.insert(1, &keys[round * batch], batch, inserted.data()));
    table.find(&keys[round * batch], batch, found.data());
    EXPECT_EQ(found, inserted);
    may_resume = true;
  }
  std::signal(SIGALRM, usual);
  expect_each_once(table, keys);
}
#endif

}  // namespace
}  // namespace trawl::engine
