#include <gmock/gmock.h>
#include <unistd.h>

#include "base/process.hpp"
#include "engine/harness.hpp"
#include "support/counting_exchange.hpp"

namespace trawl::engine {
namespace {

Bytes greeting(int from, int to, std::size_t scale) { return Bytes(scale * from, std::byte(16 * from + to)); }

void check_collectives(Exchange& exchange) {
  const int rank = exchange.rank();
  const int size = exchange.size();
  const std::uint64_t top = ~std::uint64_t{0};
  EXPECT_EQ(exchange.reduce(rank, Reduce::sum), size * (size - 1) / 2);
  EXPECT_EQ(exchange.reduce(rank == size - 1 ? 5 : top, Reduce::least), 5);
  EXPECT_EQ(exchange.reduce(rank == 0 ? top : 5, Reduce::greatest), top);
  EXPECT_EQ(exchange.reduce(1 << rank, Reduce::bit_or), (1 << size) - 1);

  std::string text = "from " + std::to_string(rank);
  exchange.broadcast_text(text, size - 1);
  EXPECT_EQ(text, "from " + std::to_string(size - 1));

  std::vector<Bytes> outgoing;
  for (int to = 0; to < size; ++to) outgoing.push_back(greeting(rank, to, 100'000));
  const std::vector<Bytes> incoming = exchange.all_to_all(outgoing);
  const std::vector<Bytes> gathered = exchange.all_gather(greeting(rank, 0, 3));
  for (int from = 0; from < size; ++from) {
    EXPECT_TRUE(incoming.at(from) == greeting(from, rank, 100'000));
    EXPECT_TRUE(gathered.at(from) == greeting(from, 0, 3));
  }
}

/// Rounds follow each other with nothing between, and each sends more than may be under way at once.
void check_rounds(Exchange& exchange) {
  constexpr int batches = 2 * Exchange::batches_in_flight;
  for (int round = 0; round < 5; ++round) {
    std::vector<int> received(exchange.size());
    Bytes arrived;
    Backoff backoff;
    const auto receive = [&] {
      const std::optional<int> from = exchange.receive(arrived);
      if (!from) return backoff.wait();
      backoff.reset();
      ++received[*from];
      EXPECT_TRUE(arrived == greeting(*from, round, 9000));
    };
    for (int sent = 0; sent < batches * exchange.size(); ++sent) {
      Bytes batch = greeting(exchange.rank(), round, 9000);
      while (!exchange.try_send(sent % exchange.size(), batch)) receive();
    }
    std::optional<bool> flag;
    while (!(flag = exchange.finish_round(round == exchange.rank()))) receive();
    EXPECT_EQ(flag, round < exchange.size());
    EXPECT_EQ(received, std::vector<int>(exchange.size(), batches));
  }
}

void check_exchange(Exchange& exchange) {
  check_collectives(exchange);
  check_rounds(exchange);
}

TEST(Exchange, WorksOnOneRank) { check_exchange(*single_rank()); }
TEST(Exchange, WorksOnSimulatedRanks) { simulate_ranks(4, 1, check_exchange); }

/// Flips one bit of each batch that it sends.
class NoisyExchange final : public testing::CountingExchange {
 public:
  using CountingExchange::CountingExchange;

  bool try_send(int to, Bytes& batch) override {
    Bytes damaged = batch;
    damaged.front() ^= std::byte{1};
    return CountingExchange::try_send(to, damaged);
  }
};

TEST(Exchange, ADamagedBatchEndsTheSearchWithoutAResult) {
  const auto run = [](Exchange& exchange) {
    NoisyExchange noisy(exchange);
    static_cast<void>(search(testing::torus_model(6, 4), noisy, test_options(1, StoreKind::packed)));
  };
  EXPECT_THAT([&] { simulate_ranks(2, 1, run); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("damaged on their way")));
}

/// Levels of 300 states, too wide for a rank to guess ahead. In every other one, the ample sets lead back.
testing::Graph reduced_layers(std::uint32_t levels) {
  constexpr std::uint32_t width = 300;
  testing::Graph graph{.nodes = std::vector<testing::Graph::Node>(std::size_t{levels} * width)};
  for (std::uint32_t node = 0; node + width < graph.nodes.size(); ++node) {
    if (node < width) graph.initial.push_back({node});
    graph.nodes[node].arcs = {{node / width % 2 == 0 ? node + width : node - width}, {node + width}};
    graph.nodes[node].ample = 1;
  }
  return graph;
}

TEST(Exchange, ALevelWithAProvisoTakesTwoGlobalSteps) {
  const auto global_steps = [](std::uint32_t levels) {
    const testing::GraphModel model(reduced_layers(levels));
    SearchOptions options = test_options(1, StoreKind::flat);
    options.reactions[Fault::deadlock] = Reaction::ignore;
    std::uint64_t steps = 0;
    simulate_ranks(3, 1, [&](Exchange& exchange) {
      testing::CountingExchange counting(exchange);
      EXPECT_EQ(search(model, counting, options).states, model.graph().nodes.size());
      if (exchange.rank() == 0) steps = counting.global_steps;
    });
    return steps;
  };
  // The ranks also compare their memory, about once a second.
  EXPECT_LE(global_steps(120), global_steps(20) + 2 * 100 + 20);
}

TEST(Exchange, AHaltOnAllRanksAtOnceCostsAFewMessagesForEach) {
  constexpr int ranks = 64;
  const std::atomic<bool> interrupt = true;
  SearchOptions options = test_options();
  options.interrupt = &interrupt;
  std::atomic<std::uint64_t> messages = 0;
  simulate_ranks(ranks, 1, [&](Exchange& exchange) {
    testing::CountingExchange counting(exchange);
    EXPECT_EQ(search(testing::torus_model(6, 4), counting, options).stop, Stop::interrupted);
    messages += counting.batches;
  });
  EXPECT_GE(messages, ranks - 1);
  EXPECT_LE(messages, 3 * ranks);
}

TEST(Exchange, WorksUnderMpi) {
  if (std::getenv("TRAWL_TEST_RANK") != nullptr) {
    const std::unique_ptr<Exchange> exchange = join_ranks();
    ASSERT_EQ(exchange->size(), 3);
    check_exchange(*exchange);
    SearchOptions options = test_options(2);
    options.keep_going = true;
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      const testing::GraphModel model(testing::random_graph(seed, 1000));
      expect_same_outcome(search(model, *exchange, options), testing::ReferenceSearch(model, options).result);
    }
    EXPECT_EQ(search(testing::torus_model(8, 4, 5), *exchange, options).transitions, 8 * 65536);
    return;
  }
  const CommandResult run = run_command({
      .arguments = {"mpirun", "--bind-to", "none", "-n", "3", "/proc/" + std::to_string(getpid()) + "/exe",
                    "--gtest_filter=Exchange.WorksUnderMpi"},
      .environment = {"TRAWL_TEST_RANK=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
                      "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe", "OMPI_ALLOW_RUN_AS_ROOT=1",
                      "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "HWLOC_COMPONENTS=-gl", "OMPI_MCA_pml=ob1",
                      "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo",
                      "OMPI_MCA_mpi_yield_when_idle=1", "ASAN_OPTIONS=detect_leaks=0"},
      .time_limit = std::chrono::minutes(2),
  });
  EXPECT_TRUE(run.succeeded()) << run.output << run.errors;
}

}  // namespace
}  // namespace trawl::engine
