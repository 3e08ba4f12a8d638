#include <gmock/gmock.h>
#include <unistd.h>

#include "base/process.hpp"
#include "engine/harness.hpp"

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
    while (!exchange.finish_round()) receive();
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
class NoisyExchange final : public Exchange {
 public:
  explicit NoisyExchange(Exchange& inner) : inner_(inner) {}

  int rank() const override { return inner_.rank(); }
  int size() const override { return inner_.size(); }
  int ranks_on_host() const override { return inner_.ranks_on_host(); }
  void all_reduce(std::span<std::uint64_t> values, Reduce how) override { inner_.all_reduce(values, how); }
  void broadcast(Bytes& bytes, int root) override { inner_.broadcast(bytes, root); }
  std::vector<Bytes> all_gather(ByteView mine) override { return inner_.all_gather(mine); }
  std::vector<Bytes> all_to_all(std::vector<Bytes> outgoing) override {
    return inner_.all_to_all(std::move(outgoing));
  }
  bool try_send(int to, Bytes& batch) override {
    Bytes damaged = batch;
    if (!damaged.empty()) damaged.front() ^= std::byte{1};
    return inner_.try_send(to, damaged);
  }
  std::optional<int> receive(Bytes& batch) override { return inner_.receive(batch); }
  bool finish_round() override { return inner_.finish_round(); }
  [[noreturn]] void abort(int /*exit_code*/) override { std::abort(); }

 private:
  Exchange& inner_;
};

TEST(Exchange, ADamagedBatchEndsTheSearchWithoutAResult) {
  const auto run = [](Exchange& exchange) {
    NoisyExchange noisy(exchange);
    static_cast<void>(search(testing::torus_model(6, 4), noisy, test_options(1, StoreKind::packed)));
  };
  EXPECT_THAT([&] { simulate_ranks(2, 1, run); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("damaged on their way")));
}

TEST(Exchange, WorksUnderMpi) {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) {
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
      .arguments = {"mpirun", "--oversubscribe", "--bind-to", "none", "-n", "3",
                    "/proc/" + std::to_string(getpid()) + "/exe", "--gtest_filter=Exchange.WorksUnderMpi"},
      .environment = {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "HWLOC_COMPONENTS=-gl",
                      "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo",
                      "OMPI_MCA_mpi_yield_when_idle=1", "ASAN_OPTIONS=detect_leaks=0"},
      .time_limit = std::chrono::minutes(2),
  });
  EXPECT_TRUE(run.succeeded()) << run.output << run.errors;
}

}  // namespace
}  // namespace trawl::engine
