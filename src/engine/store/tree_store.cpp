// Tree compression, after Laarman, van de Pol and Weber (2011), with wider nodes so that a step touches
// fewer.
//
// A state is a row of 32-bit words. Groups of up to four are replaced by their numbers in a table of nodes,
// which gives a shorter row, and so on until seven words or fewer are left. These and the state's size make
// two more nodes, and the pair of their numbers is the state's root. States share most nodes, so a state
// costs little more than its root. A group that equals the parent's is not looked up at all.

#include <cstring>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/prefetch.hpp"
#include "engine/store/entry_log.hpp"
#include "engine/store/numbering_table.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {
namespace {

using NodeId = std::uint32_t;
/// No table gets this far, so no stored node or root contains it as a number.
constexpr NodeId no_tree_node = ~NodeId{0};

struct TreeNode {
  /// One vector register on every processor that has any.
  using Lanes = std::uint64_t __attribute__((vector_size(16)));
  Lanes lanes;

  static Lanes load(const void* from) noexcept {
    Lanes loaded;
    std::memcpy(&loaded, from, sizeof loaded);
    return loaded;
  }
  /// A mask that keeps the first `bytes`.
  static Lanes first(std::size_t bytes) noexcept {
    Lanes mask{};
    std::memset(&mask, 0xFF, bytes);
    return mask;
  }
  static std::uint64_t any(Lanes bits) noexcept { return bits[0] | bits[1]; }
  [[nodiscard]] std::uint64_t hash() const noexcept { return mix(lanes[0], lanes[1]); }
  friend bool operator==(TreeNode a, TreeNode b) noexcept { return any(a.lanes ^ b.lanes) == 0; }
};
static_assert(std::endian::native == std::endian::little, "the size of a state is the last word of a node");

struct TreeRoot {
  NodeId left;
  NodeId right;

  [[nodiscard]] std::uint64_t hash() const noexcept { return mix(std::bit_cast<std::uint64_t>(*this), 0); }
  friend bool operator==(TreeRoot a, TreeRoot b) noexcept {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
  }
};

/// How the states of one size are folded. A state's *image* is all of its rows, the state itself first.
struct TreeShape {
  /// Turns one row into the next. Offsets count words of the image.
  struct Fold {
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t groups;
    std::uint32_t width;
    TreeNode::Lanes mask;
    TreeNode::Lanes last_mask;
    TreeNode::Lanes stamp;  ///< joins each group but the last
  };
  /// Rows are read and written a whole node at a time.
  static constexpr std::uint32_t padding = 4;

  explicit TreeShape(std::uint32_t state_size) : size(state_size) {
    std::size_t bytes = size;
    for (bool top = false; !top;) {
      const auto row = static_cast<std::uint32_t>((bytes + 3) / 4);
      top = row <= 7;
      const std::uint32_t width = top ? row / 2 : std::min(4U, (row + 3) / 4);
      const std::uint32_t groups = top ? 2 : (row + width - 1) / width;
      folds.push_back({.from = words,
                       .to = words + row + padding,
                       .groups = groups,
                       .width = width,
                       .mask = TreeNode::first(std::size_t{4} * width),
                       .last_mask = TreeNode::first(bytes - std::size_t{4} * width * (groups - 1)),
                       .stamp = TreeNode::Lanes{0, top ? std::uint64_t{size} << 32 : 0}});
      words += row + padding;
      bytes = std::size_t{4} * groups;
    }
    words += 2 + padding;
  }

  [[nodiscard]] std::uint32_t numbers_at() const noexcept { return folds.front().to; }
  [[nodiscard]] std::uint32_t root_at() const noexcept { return folds.back().to; }

  std::uint32_t size;
  std::uint32_t words = 0;
  std::vector<Fold> folds;
};

class TreeStore final : public Store {
 public:
  TreeStore(MemoryBudget& budget, const StoreOptions& options)
      : nodes(budget, options.threads), roots(budget, options.threads) {}

  std::unique_ptr<Handle> handle(unsigned thread) override;
  [[nodiscard]] std::uint64_t size() const override { return roots.log().size(); }

  NumberingTable<std::uint32_t, EntryLog<TreeNode>> nodes;
  NumberingTable<std::uint32_t, EntryLog<TreeRoot>> roots;
};

class TreeHandle final : public Store::Handle {
 public:
  TreeHandle(TreeStore& store, unsigned thread) : store_(store), thread_(thread) {}

  bool insert(std::span<const Candidate> batch, StateId* ids) override {
    BatchIndices added;
    return fold(batch, true) && store_.roots.insert(thread_, {roots_.data(), batch.size()}, ids, added);
  }

  void find(std::span<const Candidate> batch, StateId* ids) override {
    fold(batch, false);
    store_.roots.find({roots_.data(), batch.size()}, ids);
  }

  std::span<const StateView> read(std::span<const StateId> ids) override {
    const auto& nodes = store_.nodes.log();
    const auto& roots = store_.roots.log();
    for (const StateId id : ids) {
      nodes.fetch(roots.at(id).left);
      nodes.fetch(roots.at(id).right);
    }
    states_.clear();
    std::size_t used = 0;
    for (const StateId id : ids) {
      const TreeRoot root = roots.at(id);
      const TreeShape& shape = shape_for(static_cast<std::uint32_t>(nodes.at(root.left).lanes[1] >> 32));
      if (used + shape.words > images_.size()) {
        if (used != 0) break;
        images_.resize(std::max<std::size_t>(shape.words, 1 << 14));
      }
      NodeId* image = images_.data() + used;
      used += shape.words;
      std::memcpy(image + shape.root_at(), &root, sizeof root);
      for (auto fold = shape.folds.rbegin(); fold != shape.folds.rend(); ++fold) {
        const NodeId* numbers = image + fold->to;
        NodeId* to = image + fold->from;
        for (std::size_t group = 0, groups = fold->groups, width = fold->width; group < groups; ++group) {
          std::memcpy(to + group * width, &nodes.at(numbers[group]), sizeof(TreeNode));
        }
      }
      states_.emplace_back(reinterpret_cast<const std::byte*>(image), shape.size);
    }
    return states_;
  }

 private:
  /// A candidate on its way to a root.
  struct Work {
    const TreeShape* shape;
    const NodeId* parent;  ///< the image of a state of the same size, or null
    std::size_t numbers;   ///< where its rows after the first start in numbers_
  };
  struct Remembered {
    TreeNode node;
    NodeId id = no_tree_node;
  };
  static constexpr unsigned memo_bits = 13;

  const TreeShape& shape_for(std::uint32_t size) {
    if (last_shape_ == nullptr || last_shape_->size != size) {
      last_shape_ = &shapes_.try_emplace(size, size).first->second;
    }
    return *last_shape_;
  }

  /// Fills roots_, a row of all candidates at a time. False if memory ran out.
  bool fold(std::span<const Candidate> batch, bool inserting) {
    if (memo_.empty()) memo_.resize(std::size_t{1} << memo_bits);
    inserting_ = inserting;
    failed_ = false;
    std::size_t words = 0;
    std::size_t rows = 0;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Candidate& state = batch[i];
      const TreeShape& shape = shape_for(state.size);
      const bool alike = state.parent != Candidate::no_parent && states_[state.parent].size() == state.size;
      work_[i] = {&shape, alike ? reinterpret_cast<const NodeId*>(states_[state.parent].data()) : nullptr,
                  words};
      words += shape.words - shape.numbers_at();
      rows = std::max(rows, shape.folds.size());
    }
    if (numbers_.size() < words) numbers_.resize(words);

    for (std::size_t row = 0; row < rows && !failed_; ++row) {
      // Neighbours mostly have one shape.
      for (std::size_t first = 0, last = 0; first < batch.size(); first = last) {
        const TreeShape& shape = *work_[first].shape;
        while (last < batch.size() && work_[last].shape == &shape) ++last;
        if (row < shape.folds.size()) fold_row(batch, first, last, row);
      }
      number_changed();
      number_unknown();
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const TreeShape& shape = *work_[i].shape;
      std::memcpy(&roots_[i], &numbers_[work_[i].numbers + shape.root_at() - shape.numbers_at()],
                  sizeof(TreeRoot));
    }
    return !failed_;
  }

  /// For candidates of one shape: takes the parent's number for each group, and lists the groups for which
  /// that is wrong.
  void fold_row(std::span<const Candidate> batch, std::size_t first, std::size_t last, std::size_t row) {
    const TreeShape::Fold fold = work_[first].shape->folds[row];
    const std::size_t skipped = work_[first].shape->numbers_at();
    const std::size_t stride = std::size_t{4} * fold.width;
    std::size_t count = changed_count_;
    for (std::size_t i = first; i < last; ++i) {
      NodeId* const numbers = numbers_.data() + work_[i].numbers;
      const NodeId* const parent = work_[i].parent;
      const std::byte* mine =
          row == 0 ? batch[i].bytes : reinterpret_cast<std::byte*>(numbers + (fold.from - skipped));
      NodeId* const to = numbers + (fold.to - skipped);
      // Without a parent, the state is compared with itself and all of it counts as changed.
      const std::uint64_t orphan = parent == nullptr ? 1 : 0;
      const std::byte* theirs = orphan != 0 ? mine : reinterpret_cast<const std::byte*>(parent + fold.from);
      for (std::size_t group = 0; orphan == 0 && group < fold.groups; group += 4) {
        std::memcpy(to + group, parent + fold.to + group, sizeof(TreeNode));
      }
      const auto step = [&](std::size_t group, TreeNode::Lanes mask, TreeNode::Lanes stamp) {
        if (count == largest_batch) [[unlikely]] {
          changed_count_ = std::exchange(count, 0);
          number_changed();
        }
        const TreeNode::Lanes node = TreeNode::load(mine + group * stride);
        const TreeNode::Lanes change = (node ^ TreeNode::load(theirs + group * stride)) & mask;
        changed_[count].lanes = (node & mask) | stamp;
        changed_places_[count] = to + group;
        // Which groups change is a toss-up, so no branch depends on it.
        count += (TreeNode::any(change) | orphan) != 0 ? 1 : 0;
      };
      for (std::size_t group = 0; group + 1 < fold.groups; ++group) step(group, fold.mask, fold.stamp);
      step(fold.groups - 1, fold.last_mask, TreeNode::Lanes{});
    }
    changed_count_ = count;
  }

  Remembered& memo_for(TreeNode node) { return memo_[node.hash() >> (64 - memo_bits)]; }

  /// Numbers the changed nodes that this thread met lately, and lists the others.
  void number_changed() {
    if (unknown_count_ + changed_count_ > largest_batch) number_unknown();
    const std::size_t end = std::exchange(changed_count_, 0);
    std::array<const Remembered*, largest_batch> memos;
    for (std::size_t i = 0; i < end; ++i) {
      memos[i] = &memo_for(changed_[i]);
      prefetch_line(memos[i]);
    }
    std::array<bool, largest_batch> known;
    for (std::size_t i = 0; i < end; ++i) {
      const Remembered& memo = *memos[i];
      *changed_places_[i] = memo.id;
      known[i] =
          (TreeNode::any(memo.node.lanes ^ changed_[i].lanes) | (memo.id == no_tree_node ? 1 : 0)) == 0;
    }
    BatchIndices unknown;
    std::size_t count = 0;
    for (std::size_t i = 0; i < end; ++i) {
      unknown.indices[count] = static_cast<std::uint16_t>(i);
      count += known[i] ? 0 : 1;
    }
    unknown.count = count;
    for (const std::size_t i : unknown.all()) {
      unknown_[unknown_count_] = changed_[i];
      unknown_places_[unknown_count_++] = changed_places_[i];
    }
  }

  void number_unknown() {
    const std::span<const TreeNode> nodes(unknown_.data(), std::exchange(unknown_count_, 0));
    if (nodes.empty() || failed_) return;
    std::array<StateId, largest_batch> ids;
    if (BatchIndices added; inserting_) {
      failed_ = !store_.nodes.insert(thread_, nodes, ids.data(), added);
      if (failed_) return;
    } else {
      store_.nodes.find(nodes, ids.data());
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const auto id = static_cast<NodeId>(ids[i]);
      *unknown_places_[i] = id;
      memo_for(nodes[i]) = {nodes[i], id};
    }
  }

  TreeStore& store_;
  unsigned thread_;
  std::unordered_map<std::uint32_t, TreeShape> shapes_;
  const TreeShape* last_shape_ = nullptr;

  std::vector<NodeId> images_;
  std::vector<StateView> states_;

  bool inserting_ = false;
  bool failed_ = false;
  std::array<Work, largest_batch> work_;
  std::vector<NodeId> numbers_;
  std::array<TreeRoot, largest_batch> roots_;
  std::vector<Remembered> memo_;
  std::array<TreeNode, largest_batch> changed_;
  std::array<NodeId*, largest_batch> changed_places_;
  std::size_t changed_count_ = 0;
  std::array<TreeNode, largest_batch> unknown_;
  std::array<NodeId*, largest_batch> unknown_places_;
  std::size_t unknown_count_ = 0;
};

std::unique_ptr<Store::Handle> TreeStore::handle(unsigned thread) {
  return std::make_unique<TreeHandle>(*this, thread);
}

}  // namespace

std::unique_ptr<Store> tree_store(MemoryBudget& budget, const StoreOptions& options) {
  return std::make_unique<TreeStore>(budget, options);
}

}  // namespace trawl::engine
