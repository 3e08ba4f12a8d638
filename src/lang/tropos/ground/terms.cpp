#include "lang/tropos/ground/terms.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"

namespace trawl::tropos {

Terms::Terms() : entries_{{Op::truth}, {Op::falsity}}, negations_{no, yes} {}

Node Terms::add_bit(BitKind kind) {
  kinds_.push_back(kind);
  return make(Op::set, static_cast<Bit>(kinds_.size() - 1));
}

Node Terms::make(Op op, Node a, Node b) {
  if (op == Op::both || op == Op::either) {
    const Node decisive = op == Op::both ? no : yes;
    if (a > b) std::swap(a, b);
    if (a == decisive || negations_[a] == b) return decisive;
    if (a <= no || a == b) return b;
  }
  if (op >= Op::until && op <= Op::trigger && b <= no) return b;
  if ((op == Op::next && a <= no) || (op == Op::previous && a == no) || (op == Op::weak_previous && a == yes))
    return a;
  const auto [found, is_new] =
      known_.try_emplace(std::uint64_t{a} << 32 | std::uint64_t{b} << 4 | static_cast<unsigned>(op),
                         static_cast<Node>(entries_.size()));
  if (!is_new) return found->second;
  if (entries_.size() == most_nodes)
    throw InputError("within these bounds, the formulas have more than 4,000,000 parts", "lower the bounds");
  Entry entry{op, a, b};
  if (op <= Op::clear) {
    entry.is_changing = kinds_[a] == BitKind::changing;
  } else {
    entry.is_temporal = op >= Op::until || entries_[a].is_temporal || entries_[b].is_temporal;
    entry.is_changing = entries_[a].is_changing || entries_[b].is_changing;
    entry.lag =
        std::max(entries_[a].lag, entries_[b].lag) + (op == Op::previous || op == Op::weak_previous ? 1 : 0);
  }
  entries_.push_back(entry);
  negations_.push_back(UINT32_MAX);
  return found->second;
}

Node Terms::negation(Node node) {
  if (negations_[node] != UINT32_MAX) return negations_[node];
  const Entry entry = entries_[node];
  const Op dual = entry.op == Op::next ? Op::next : static_cast<Op>(static_cast<unsigned>(entry.op) ^ 1);
  const Node first = entry.op <= Op::clear ? entry.a : negation(entry.a);
  const Node result =
      make(dual, first, entry.op <= Op::clear || entry.op >= Op::previous ? 0 : negation(entry.b));
  if (negations_[result] == UINT32_MAX) negations_[result] = node;
  return negations_[node] = result;
}

/// In a balanced tree, which keeps every recursion over it shallow.
Node Terms::fold(Op op, std::vector<Node> nodes) {
  if (nodes.empty()) return op == Op::both ? yes : no;
  for (std::size_t next = 0; next + 1 < nodes.size(); next += 2)
    nodes.push_back(make(op, nodes[next], nodes[next + 1]));
  return nodes.back();
}

Node Terms::at_most_one(const std::vector<Node>& nodes) {
  if (nodes.size() < 2) return yes;
  const auto middle = nodes.begin() + std::ssize(nodes) / 2;
  const std::vector<Node> left(nodes.begin(), middle), right(middle, nodes.end());
  const Node apart = negation(all({any(left), any(right)}));
  return all({apart, at_most_one(left), at_most_one(right)});
}

}  // namespace trawl::tropos
