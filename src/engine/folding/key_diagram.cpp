#include "engine/folding/key_diagram.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

#include "base/prefetch.hpp"
#include "engine/common/instruction_sets.hpp"

namespace trawl::engine {
namespace {

/// Several tasks for each thread even out the work, and a task is short enough to be interrupted soon.
constexpr std::uint64_t union_tasks_per_thread = 16;
constexpr std::uint64_t fewest_keys_of_union_task = 1 << 10;
constexpr std::uint64_t most_keys_of_union_task = 1 << 20;
/// Below this, garbage is not worth a collection.
constexpr std::uint64_t harmless_node_words = 1 << 14;

using NodeWords = std::array<std::uint32_t, 33>;

/// Writes the bits that no digit up to `top_layer` has.
KeyBuffer bits_above(std::size_t top_layer) {
  KeyBuffer above;
  above.fill(~KeyWord{0});
  for (std::size_t layer = 0; layer <= top_layer; ++layer)
    above[KeyDigits::word(layer)] &= ~(KeyWord{31} << KeyDigits::shift(layer));
  return above;
}

}  // namespace

/// Adds sorted keys to a diagram. It walks the top twice: first to list the subtrees as tasks, and then to
/// make the nodes above their results.
class KeyDiagram::Union {
 public:
  Union(DiagramNodes& nodes, std::size_t words, std::uint64_t keys_per_task)
      : nodes_(nodes), words_(words), keys_per_task_(keys_per_task) {}

  /// A node, and the keys that are to be added below it.
  struct Subtree {
    NodeRef node;
    std::size_t layer;
    const KeyWord* keys;
    std::uint64_t count;
  };

  NodeRef run(const Subtree& whole, TaskRunner& runner) {
    list_tasks(whole);
    runner.for_tasks(tasks_.size(), [&](unsigned thread, std::uint64_t task) {
      if (!nodes_.failed() && runner.stop_due() == Stop::none)
        tasks_[task].node = unite(thread, tasks_[task]);
    });
    if (const Stop stop = runner.stop_due(); stop != Stop::none) throw StoreFailure{stop};
    const NodeRef root = nodes_.failed() ? 0 : join_tasks(whole);
    if (nodes_.failed()) throw StoreFailure{Stop::memory_limit};
    return root;
  }

 private:
  [[nodiscard]] bool is_task(const Subtree& tree) const {
    return tree.count <= keys_per_task_ || tree.layer == 0;
  }

  void list_tasks(const Subtree& tree) {
    if (is_task(tree)) return tasks_.push_back(tree);
    NodeWords unused;
    merge_children(tree, unused, [&](const Subtree& child) {
      list_tasks(child);
      return NodeRef{0};
    });
  }

  NodeRef join_tasks(const Subtree& tree) {
    if (is_task(tree)) return tasks_[joined_++].node;
    NodeWords node;
    const std::size_t size =
        merge_children(tree, node, [&](const Subtree& child) { return join_tasks(child); });
    return nodes_.node(0, tree.layer, {node.data(), size});
  }

  NodeRef unite(unsigned thread, const Subtree& tree) {
    if (tree.layer == 0) {
      NodeRef leaf = tree.node;
      for (std::uint64_t i = 0; i < tree.count; ++i) leaf |= 1U << (tree.keys[i * words_] & 31);
      return leaf;
    }
    NodeWords node;
    const std::size_t size =
        merge_children(tree, node, [&](const Subtree& child) { return unite(thread, child); });
    return nodes_.node(thread, tree.layer, {node.data(), size});
  }

  /// Writes the node with a new child for each digit of the keys, and returns its size.
  template <class NewChild>
  std::size_t merge_children(const Subtree& tree, NodeWords& node, NewChild new_child) const {
    const std::uint32_t* old = nodes_.words() + tree.node;
    // The empty set's bitmap is the pool's first word, which is zero.
    std::uint32_t old_digits = node[0] = *old++;
    std::size_t size = 1;
    const KeyWord* const column = tree.keys + KeyDigits::word(tree.layer);
    const unsigned shift = KeyDigits::shift(tree.layer);
    const auto digit_at = [&](std::uint64_t i) {
      return static_cast<unsigned>(column[i * words_] >> shift & 31);
    };
    for (std::uint64_t begin = 0, end = 0; begin < tree.count; begin = end) {
      const unsigned digit = digit_at(begin);
      end = begin + 1;
      for (std::uint64_t leap = std::bit_floor(tree.count - begin) / 8; leap > 4; leap /= 2)
        while (end + leap <= tree.count && digit_at(end + leap - 1) == digit) end += leap;
      while (end < tree.count && digit_at(end) == digit) ++end;

      const std::uint32_t bit = 1U << digit;
      for (; (old_digits & (bit - 1)) != 0; old_digits &= old_digits - 1) node[size++] = *old++;
      const NodeRef old_child = (old_digits & bit) != 0 ? *old++ : 0;
      old_digits &= ~bit;
      node[0] |= bit;
      node[size++] = new_child(Subtree{old_child, tree.layer - 1, tree.keys + begin * words_, end - begin});
    }
    for (; old_digits != 0; old_digits &= old_digits - 1) node[size++] = *old++;
    return size;
  }

  DiagramNodes& nodes_;
  const std::size_t words_;
  const std::uint64_t keys_per_task_;
  std::vector<Subtree> tasks_;
  std::size_t joined_ = 0;
};

KeyDiagram::KeyDiagram(MemoryBudget& budget, unsigned threads)
    : budget_(budget),
      threads_(threads),
      nodes_(std::make_unique<DiagramNodes>(budget, threads)),
      paths_(budget, budget.total()) {}

void KeyDiagram::add(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner) {
  if (nodes_->failed()) throw StoreFailure{Stop::memory_limit};
  if (count == 0) return;
  add_layers_for(keys + (count - 1) * words, words);
  const std::uint64_t keys_per_task = std::clamp(count / (union_tasks_per_thread * threads_),
                                                 fewest_keys_of_union_task, most_keys_of_union_task);
  root_ = Union(*nodes_, words, keys_per_task).run({root_, top_layer_, keys, count}, runner);
}

/// Older keys have the digit zero in the new layers.
void KeyDiagram::add_layers_for(const KeyWord* greatest, std::size_t words) {
  std::size_t top = KeyDigits::per_word * words - 1;
  while (top > top_layer_ && KeyDigits::of(greatest, top) == 0) --top;
  nodes_->set_layers(top + 1);
  while (top_layer_ < top) {
    ++top_layer_;
    for (NodeRef* const root : {&root_, &finished_root_})
      if (*root != 0) *root = nodes_->node(0, top_layer_, std::array{1U, *root});
  }
}

/// All keys go down one layer at a time, so that their waits for memory overlap.
template <class Wanted, class Follow, class Arrive>
void KeyDiagram::descend(NodeRef root, const KeyWord* keys, std::size_t count, std::size_t words,
                         Wanted wanted, Follow follow, Arrive arrive) const {
  assert(count <= largest_batch);
  if (root == 0) return;
  // A node, and the index of a key that has come that far.
  std::array<std::uint64_t, largest_batch + 1> ways;
  const KeyBuffer above = bits_above(top_layer_);
  std::size_t left = 0;
  for (std::size_t i = 0; i < count; ++i) {
    KeyWord too_high = 0;
    for (std::size_t w = 0; w < words; ++w) too_high |= keys[i * words + w] & above[w];
    ways[left] = std::uint64_t{root} << 32 | i;
    left += std::size_t{too_high == 0} & std::size_t{wanted(i)};
  }
  const std::uint32_t* const nodes = nodes_->words();
  for (std::size_t layer = top_layer_; layer > 0 && left > 0; --layer) {
    const KeyWord* const column = keys + KeyDigits::word(layer);
    const unsigned shift = KeyDigits::shift(layer);
    // A leaf is no address.
    const NodeRef if_node = layer == 1 ? 0 : ~NodeRef{0};
    std::size_t kept = 0;
    for (std::size_t k = 0; k < left; ++k) {
      const auto i = static_cast<std::uint32_t>(ways[k]);
      const std::uint64_t node = ways[k] >> 32;
      const unsigned digit = column[i * words] >> shift & 31;
      const std::uint32_t digits = nodes[node];
      const std::uint64_t edge = node + 1 + count_digits(digits & ((1U << digit) - 1));
      const NodeRef child = nodes[edge];
      prefetch_line(nodes + (child & if_node));
      follow(i, edge);
      ways[kept] = std::uint64_t{child} << 32 | i;
      kept += digits >> digit & 1;
    }
    left = kept;
  }
  for (const std::uint64_t way : std::span(ways.data(), left)) {
    const auto i = static_cast<std::uint32_t>(way);
    const auto leaf = static_cast<NodeRef>(way >> 32);
    if (const unsigned digit = keys[i * words] & 31; (leaf >> digit & 1) != 0) arrive(i, leaf, digit);
  }
}

void KeyDiagram::look_up(const KeyWord* keys, std::size_t count, std::size_t words, Seen* seen) const {
  const auto mark = [&](NodeRef root, Seen from, Seen to) {
    with_best_instructions([&] {
      descend(
          root, keys, count, words, [&](std::size_t i) { return seen[i] == from; },
          [](std::size_t, std::uint64_t) {}, [&](std::size_t i, NodeRef, unsigned) { seen[i] = to; });
    });
  };
  std::fill_n(seen, count, Seen::never);
  const bool has_open_keys = root_ != finished_root_;
  mark(root_, Seen::never, has_open_keys ? Seen::in_open_level : Seen::in_finished_level);
  if (has_open_keys) mark(finished_root_, Seen::in_open_level, Seen::in_finished_level);
}

bool KeyDiagram::has_much_garbage() const noexcept {
  return nodes_->word_count() > 2 * words_in_use_ + harmless_node_words;
}

void KeyDiagram::collect_garbage() {
  nodes_->seal();
  auto kept = std::make_unique<DiagramNodes>(budget_, threads_);
  kept->set_layers(top_layer_ + 1);
  for (NodeRef* const root : {&root_, &finished_root_}) *root = copy(*root, top_layer_, *kept);
  nodes_ = std::move(kept);
  if (nodes_->failed()) throw StoreFailure{Stop::memory_limit};
  words_in_use_ = nodes_->word_count();
}

/// A node that has been copied has no digits, and its copy in place of the first child.
NodeRef KeyDiagram::copy(NodeRef node, std::size_t layer, DiagramNodes& to) {
  if (layer == 0 || node == 0 || to.failed()) return node;
  std::uint32_t* const old = nodes_->words() + node;
  if (old[0] == 0) return old[1];
  NodeWords content;
  content[0] = std::exchange(old[0], 0);
  const std::size_t size = 1 + count_digits(content[0]);
  for (std::size_t edge = 1; edge < size; ++edge) content[edge] = copy(old[edge], layer - 1, to);
  return old[1] = to.node(0, layer, {content.data(), size});
}

bool KeyDiagram::number_keys() {
  nodes_->seal();
  if (!paths_.grow_to((nodes_->word_count() + 1) * sizeof(std::uint64_t))) return false;
  if (root_ != 0) count_paths(root_, top_layer_);
  return true;
}

std::uint64_t KeyDiagram::count_paths(NodeRef node, std::size_t layer) {
  if (layer == 0) return count_digits(node);
  const std::uint32_t* const content = nodes_->words() + node;
  std::uint64_t* const paths = paths_.data<std::uint64_t>() + node;
  if (paths[0] != 0) return paths[0];
  for (std::size_t edge = 1; edge <= count_digits(content[0]); ++edge) {
    paths[edge] = paths[0];
    paths[0] += count_paths(content[edge], layer - 1);
  }
  return paths[0];
}

void KeyDiagram::numbers_of(const KeyWord* keys, std::size_t count, std::size_t words,
                            StateId* numbers) const {
  const std::uint64_t* const paths = paths_.data<std::uint64_t>();
  std::array<StateId, largest_batch> earlier;
  std::fill_n(earlier.begin(), count, 0);
  std::fill_n(numbers, count, no_state);
  with_best_instructions([&] {
    descend(
        root_, keys, count, words, [](std::size_t) { return true; },
        [&](std::size_t i, std::uint64_t edge) { earlier[i] += paths[edge]; },
        [&](std::size_t i, NodeRef leaf, unsigned digit) {
          numbers[i] = earlier[i] + count_digits(leaf & ((1U << digit) - 1));
        });
  });
}

void KeyDiagram::keys_of(std::span<const StateId> numbers, std::size_t words, KeyWord* keys) const {
  const std::uint32_t* const nodes = nodes_->words();
  const std::uint64_t* const paths = paths_.data<std::uint64_t>();
  // The way to the key before, by layer: each node, and the numbers below it. Only the top is known at first.
  struct Stage {
    NodeRef node = 0;
    IdRange numbers;
  };
  std::array<Stage, KeyDigits::most> way;
  way[top_layer_] = {root_, {0, no_state}};
  KeyBuffer key{};
  const auto set_digit = [&](std::size_t layer, std::uint32_t digits, std::uint64_t skipped) {
    for (; skipped > 0; --skipped) digits &= digits - 1;
    KeyWord& word = key[KeyDigits::word(layer)];
    const unsigned shift = KeyDigits::shift(layer);
    word = (word & ~(KeyWord{31} << shift)) | static_cast<KeyWord>(std::countr_zero(digits)) << shift;
  };
  for (const StateId number : numbers) {
    std::size_t layer = 0;
    while (number < way[layer].numbers.begin || number >= way[layer].numbers.end) ++layer;
    for (; layer > 0; --layer) {
      const auto [node, below] = way[layer];
      const std::uint32_t edges = count_digits(nodes[node]);
      std::uint32_t edge = 1;
      for (std::uint32_t later = 2; later <= edges; ++later)
        edge += below.begin + paths[node + later] <= number ? 1 : 0;
      set_digit(layer, nodes[node], edge - 1);
      way[layer - 1] = {
          nodes[node + edge],
          {below.begin + paths[node + edge], below.begin + paths[edge == edges ? node : node + edge + 1]}};
    }
    set_digit(0, way[0].node, number - way[0].numbers.begin);
    keys = std::copy_n(key.data(), words, keys);
  }
}

}  // namespace trawl::engine
