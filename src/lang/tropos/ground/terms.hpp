// Formulas over bits, with past and future operators, in negation normal form. Equal ones are one node.

#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

namespace trawl::tropos {

using Bit = std::uint32_t;
using Node = std::uint32_t;

enum class BitKind : std::uint8_t {
  event,     ///< an instance exists, or is fulfilled. It never falls
  settled,   ///< it rises only with an event or a step of a process, and never falls
  changing,  ///< a value of a mutable attribute
  driven,    ///< it changes only with a step of a process
};

class Terms {
 public:
  /// Each is beside its dual.
  enum class Op : std::uint8_t {
    truth,
    falsity,
    set,
    clear,
    both,
    either,
    until,
    release,
    since,
    trigger,
    previous,
    weak_previous,
    next
  };
  struct Entry {
    Op op;
    Node a = 0, b = 0;  ///< the operands, or for `set` and `clear` the bit in `a`
    bool is_temporal = false;
    bool is_changing = false;
    /// How often a last state must repeat before the value stays.
    std::uint32_t lag = 0;
  };
  static constexpr Node yes = 0, no = 1;
  static constexpr std::size_t most_nodes = 4'000'000;

  Terms();

  /// A new bit, as the formula that says it is set.
  Node add_bit(BitKind kind);
  [[nodiscard]] std::size_t bits() const { return kinds_.size(); }
  [[nodiscard]] BitKind kind(Bit bit) const { return kinds_[bit]; }
  [[nodiscard]] bool never_falls(Bit bit) const { return kinds_[bit] <= BitKind::settled; }
  [[nodiscard]] const Entry& operator[](Node node) const { return entries_[node]; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  // These throw InputError past most_nodes.
  Node make(Op op, Node a, Node b = 0);
  Node negation(Node node);
  Node all(std::vector<Node> nodes) { return fold(Op::both, std::move(nodes)); }
  Node any(std::vector<Node> nodes) { return fold(Op::either, std::move(nodes)); }
  Node implies(Node a, Node b) { return any({negation(a), b}); }
  Node eventually(Node node) { return make(Op::until, yes, node); }
  Node always(Node node) { return make(Op::release, no, node); }
  Node before(Node node) { return make(Op::previous, node); }
  /// True now, and not in the state before.
  Node rises(Node node) { return all({node, negation(before(node))}); }
  Node at_most_one(const std::vector<Node>& nodes);

 private:
  Node fold(Op op, std::vector<Node> nodes);

  std::vector<Entry> entries_;
  std::vector<BitKind> kinds_;
  std::vector<Node> negations_;
  std::unordered_map<std::uint64_t, Node> known_;
};

/// An endless sequence of states: from the last it goes back to `loop`.
struct Scenario {
  std::vector<std::vector<bool>> states;
  std::size_t loop = 0;
};

}  // namespace trawl::tropos
