#include "engine/net/routing.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace trawl::engine {
namespace {

void on_one_and_several_ranks(const std::function<void(Exchange&)>& body) {
  body(*single_rank());
  simulate_ranks(3, 1, body);
}

TEST(Routing, TakesEachItemToItsOwnerOnceOverSeveralRounds) {
  on_one_and_several_ranks([](Exchange& exchange) {
    // The ranks have very different amounts, and the last has none.
    const auto ranks = static_cast<std::size_t>(exchange.size());
    const auto count_of = [](int rank) { return rank == 0 ? 90'000U : rank == 1 ? 5U : 0U; };
    std::vector<std::string> texts;
    for (unsigned i = 0; i < count_of(exchange.rank()); ++i) texts.push_back(std::to_string(i));
    std::vector<unsigned> arrived, expected;
    for (const std::string& text :
         route(exchange, texts, [&](const auto& item) { return std::stoul(item) % ranks; }))
      arrived.push_back(std::stoul(text));
    for (int from = 0; from < exchange.size(); ++from)
      for (unsigned i = exchange.rank(); i < count_of(from); i += ranks) expected.push_back(i);
    std::ranges::sort(arrived);
    std::ranges::sort(expected);
    EXPECT_TRUE(arrived == expected);

    std::vector<std::uint64_t> keys(count_of(exchange.rank()));
    std::iota(keys.begin(), keys.end(), 0);
    const auto answers = ask(
        exchange, keys, [&](std::uint64_t key) { return key % ranks; },
        [&](std::uint64_t key) { return key * 10 + exchange.rank(); });
    for (std::uint64_t& key : keys) key = key * 10 + key % ranks;
    EXPECT_TRUE(answers == keys);
  });
}

TEST(Routing, RangesShareTheWeight) {
  simulate_ranks(2, 1, [](Exchange& exchange) {
    // One item weighs as much as all the others.
    const auto key = [](std::size_t i) { return std::to_string(1000 + i); };
    const KeyRanges ranges(exchange, exchange.rank() == 0 ? 1001 : 0, key,
                           [](std::size_t i) { return i == 0 ? 1000 : 1; });
    EXPECT_EQ(ranges.owner(key(0)), 0);
    EXPECT_EQ(ranges.owner(key(20)), 1);
  });
}

TEST(Collectives, AgreeOnTheLeastValueAndOnTheFirstFailure) {
  simulate_ranks(3, 1, [](Exchange& exchange) {
    const int rank = exchange.rank();
    EXPECT_EQ(sum_before(exchange, 10 + rank), rank == 0 ? 0 : rank == 1 ? 10 : 21);
    EXPECT_EQ(least_text(exchange, rank == 0 ? "" : rank == 1 ? "b" : "a"), "a");
    EXPECT_EQ(least(exchange, std::optional<int>()), std::nullopt);
    fail_together(exchange, [] {});
    try {
      fail_together(exchange, [&] {
        if (rank != 0) throw InputError(Diagnostic{{"file", 7, 3}, std::to_string(rank), "line", "hint"});
      });
      ADD_FAILURE() << "rank " << rank << " went on";
    } catch (const InputError& error) {
      EXPECT_EQ(render(error.diagnostic(), "error"), render({{"file", 7, 3}, "1", "line", "hint"}, "error"));
    }
  });
}

}  // namespace
}  // namespace trawl::engine
