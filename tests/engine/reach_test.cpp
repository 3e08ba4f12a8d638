#include "engine/passes/reach.hpp"

#include <gtest/gtest.h>

#include <cstring>

namespace trawl::engine {
namespace {

/// A ring with many chords, whose state 0 is the goal. With a trap, state `trap` also leads to a state that
/// only loops.
class ChordRing final : public Model {
 public:
  static constexpr std::uint32_t states = 1000, chords = 700, trap = 900;

  explicit ChordRing(bool has_trap) : has_trap_(has_trap) {}
  std::unique_ptr<Stepper> stepper() const override { return std::make_unique<RingStepper>(has_trap_); }
  std::unique_ptr<Describer> describer() const override { return nullptr; }

 private:
  class RingStepper final : public Stepper {
   public:
    explicit RingStepper(bool has_trap) : has_trap_(has_trap) {}

    void initial_states(Successors& out) override { add(0, out); }
    Expansion expand(StateView state, Successors& out) override {
      const std::uint32_t at = number_of(state);
      if (at == states || (has_trap_ && at == trap)) add(states, out);
      for (std::uint32_t chord = 1; at != states && chord <= chords; ++chord) add((at + chord) % states, out);
      return Expansion::complete;
    }
    bool evaluate(StateView state, std::span<std::uint64_t> values) override {
      values[0] = number_of(state) == 0 ? 1 : 0;
      return true;
    }

   private:
    static void add(std::uint32_t number, Successors& out) { out.add(std::as_bytes(std::span(&number, 1))); }
    static std::uint32_t number_of(StateView state) {
      std::uint32_t number = 0;
      std::memcpy(&number, state.data(), sizeof number);
      return number;
    }

    bool has_trap_;
  };

  bool has_trap_;
};

TEST(Reach, FindsTheTrapWithAndWithoutMemoryForTheEdges) {
  // The edges take 2.8 MB on one rank, and as much on each of two.
  for (const std::uint64_t memory : {2U << 20, 64U << 20})
    for (const int ranks : {1, 2})
      for (const bool has_trap : {false, true})
        simulate_ranks(ranks, 1, [&](Exchange& exchange) {
          const ReachResult result =
              search_out_of_reach(ChordRing(has_trap), exchange,
                                  {.threads = 1, .memory = memory, .memory_covers_process = false});
          EXPECT_TRUE(result.search.complete) << memory << " bytes on " << ranks;
          // Two chords lead to the trap's entrance, and a third step into it.
          EXPECT_EQ(result.astray ? result.astray->choices.size() : 0, has_trap ? 3 : 0);
        });
}

}  // namespace
}  // namespace trawl::engine
