#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "engine/common/state_list.hpp"
#include "engine/keys/key_codec.hpp"
#include "engine/keys/key_order.hpp"
#include "engine/stepping/column_machine.hpp"

namespace trawl::engine {
namespace {

void learn_state(KeyCodec& codec, StateView state) {
  UnknownValues unknown;
  codec.note_unknown(state, unknown);
  if (!unknown.empty()) codec.learn(unknown);
}

TEST(KeyCodec, KeepsTheMeaningOfEachKeyWhileItLearns) {
  for (const std::uint32_t suffix : {0, 3}) {
    std::mt19937 random(suffix);
    KeyCodec codec({.suffix = suffix});
    std::map<State, KeyBuffer> keys;
    std::set<KeyBuffer> distinct;
    for (unsigned round = 1; round < 400; ++round) {
      State state(3 + random() % 40);
      for (std::byte& byte : state) byte = std::byte(random() % (1 + round / 30) * 19);
      learn_state(codec, state);
      KeyBuffer key{};
      ASSERT_TRUE(codec.pack(state, key.data()));
      ASSERT_EQ(keys.try_emplace(state, key).first->second, key);
      distinct.insert(key);
    }
    EXPECT_EQ(distinct.size(), keys.size());
    EXPECT_GT(codec.words(), 1);

    const KeyCodec restored({.suffix = suffix}, codec.dictionary());
    KeyUnpacker unpacker(restored);
    const KeyOrder order(codec.bits_by_field({}));
    for (auto [state, key] : keys) {
      KeyBuffer again{};
      ASSERT_TRUE(restored.pack(state, again.data()));
      EXPECT_EQ(again, key);
      order.apply(key.data(), 1, codec.words());
      order.undo(key.data(), 1, codec.words());
      EXPECT_TRUE(std::ranges::equal(unpacker.unpack(key.data()), state));
    }
    KeyBuffer key;
    EXPECT_FALSE(codec.pack(State(5, std::byte{1}), key.data()));
  }
}

TEST(KeyCodec, OrdersKeysByTheirLeadingFieldsAndThenByTheOthers) {
  KeyCodec codec({});
  const auto state_of = [](int a, int b, int c) { return State{std::byte(a), std::byte(b), std::byte(c)}; };
  for (int value = 0; value < 4; ++value) learn_state(codec, state_of(value, value, value));
  KeyBuffer middle{};
  codec.add_bits_of(codec.field_in_body(1), middle);
  const KeyOrder order(codec.bits_by_field(middle));
  for (int number = 0; number < 64; ++number) {
    KeyBuffer key{};
    ASSERT_TRUE(codec.pack(state_of(number / 4 % 4, number / 16, number % 4), key.data()));
    order.apply(key.data(), 1, 1);
    EXPECT_EQ(key[0], number);
  }
}

TEST(KeyCodec, KnowsWhichDictionariesItsKeysFit) {
  KeyCodec codec({});
  learn_state(codec, State(2, std::byte{1}));
  const KeyDictionary early = codec.dictionary();
  KeyCodec other = codec;
  learn_state(codec, State(2, std::byte{2}));
  learn_state(other, State(2, std::byte{3}));
  EXPECT_TRUE(early.grows_into(codec.dictionary()));
  EXPECT_FALSE(codec.dictionary().grows_into(early));
  EXPECT_FALSE(codec.dictionary().grows_into(other.dictionary()));
}

TEST(ColumnMachine, ComputesAsScalarCodeDoesAtEveryWidthThatTheProcessorHas) {
  constexpr std::array<std::int32_t, 9> corners{0, 1, -1, 2, 31, 32, 255, INT32_MIN, INT32_MAX};
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto any_value = [&] {
      return random() % 2 == 0 ? corners[random() % corners.size()] : std::int32_t(random());
    };
    ColumnCode code;
    std::vector<ColumnCode::Value> values;
    std::vector<std::vector<std::int32_t>> expected;
    for (std::uint32_t input = 0; input < 4; ++input) {
      std::ranges::generate(expected.emplace_back(ColumnMachine::lanes), any_value);
      if (input == 3) std::ranges::fill(expected.back(), expected.back().front());
      values.push_back(input == 3 ? code.constant(expected.back().front()) : code.input(input));
    }
    for (int step = 0; step < 20; ++step) {
      const auto op =
          ColumnOp(int(ColumnOp::add) + random() % (int(ColumnOp::select) - int(ColumnOp::add) + 1));
      const std::size_t a = random() % values.size(), b = random() % values.size(),
                        c = random() % values.size();
      values.push_back(op == ColumnOp::select ? code.select(values[a], values[b], values[c])
                                              : code.binary(op, values[a], values[b]));
      expected.emplace_back(ColumnMachine::lanes);
      for (std::size_t lane = 0; lane < ColumnMachine::lanes; ++lane)
        expected.back()[lane] = compute(op, expected[a][lane], expected[b][lane], expected[c][lane]);
    }
    for (int width = 0; width <= int(widest_vectors()); ++width) {
      ColumnMachine machine{VectorWidth(width)};
      const auto registers = machine.load(code, 3, {}, values);
      for (std::size_t input = 0; input < 3; ++input)
        std::ranges::copy(expected[input], machine.input(input));
      const std::size_t lanes = 1 + random() % ColumnMachine::lanes;
      machine.run(lanes);
      for (std::size_t value = 0; value < values.size(); ++value)
        for (std::size_t lane = 0; lane < lanes; ++lane)
          ASSERT_EQ(std::int32_t(machine.column(registers[value])[lane]), expected[value][lane]) << seed;
    }
  }
}

}  // namespace
}  // namespace trawl::engine
