#include <gtest/gtest.h>

#include <atomic>

#include "engine/bfs/search.hpp"
#include "model/wrapper.hpp"
#include "trawl/struct_model.hpp"

namespace trawl {
namespace {

TEST(StopToken, EndsAnEndlessStepOfALibraryModel) {
  for (const unsigned threads : {1U, 2U}) {
    std::atomic<bool> interrupt = false;
    Rules<int> rules;
    rules.moves = [&](const int& state, Moves<int>& moves) {
      moves.add("next", state + 1);
      if (state < 3) return;
      interrupt = true;
      while (!moves.must_stop()) {
      }
    };
    engine::SearchOptions options;
    options.threads = threads;
    options.interrupt = &interrupt;
    const engine::SearchResult found =
        engine::search(StructModel<int>(rules), *engine::single_rank(), options);
    EXPECT_EQ(found.stop, engine::Stop::interrupted);
    EXPECT_FALSE(found.complete);
  }
}

TEST(StopToken, AsksTheInnermostSearchOnly) {
  EXPECT_FALSE(StopToken::stop_requested());
  const StopToken outer([] { return true; });
  {
    const StopToken inner([] { return false; });
    EXPECT_FALSE(StopToken::stop_requested());
  }
  EXPECT_TRUE(StopToken::stop_requested());
}

/// Its state is one byte, which is also its variable. Only zero may recur.
class OneByte : public Stepper {
 public:
  void initial_states(Successors& /*out*/) override {}
  Expansion expand(StateView /*state*/, Successors& /*out*/) override { return Expansion::proper_end; }
  bool may_recur(StateView state) override { return read(state, 0) == 0; }
  std::int64_t read(StateView state, std::size_t /*index*/) override { return static_cast<int>(state[0]); }
  void write(std::span<std::byte> state, std::size_t /*index*/, std::int64_t value) override {
    state[0] = static_cast<std::byte>(value);
  }
};

class WithByteInFront : public ExtendingStepper {
 public:
  using ExtendingStepper::ExtendingStepper;
  void initial_states(Successors& /*out*/) override {}
  Expansion expand(StateView /*state*/, Successors& /*out*/) override { return Expansion::proper_end; }
  void expand_rest(StateView /*state*/, Successors& /*out*/) override {}

 private:
  StateView inner_state(StateView state) const override { return state.subspan(1); }
};

TEST(ExtendingStepper, PassesOnTheInnerStateAlone) {
  WithByteInFront stepper(std::make_unique<OneByte>());
  State state{std::byte{9}, std::byte{0}};
  EXPECT_TRUE(stepper.may_recur(state));
  stepper.write(state, 0, 5);
  EXPECT_EQ(state, (State{std::byte{9}, std::byte{5}}));
  EXPECT_EQ(stepper.read(state, 0), 5);
  EXPECT_FALSE(stepper.may_recur(state));
}

}  // namespace
}  // namespace trawl
