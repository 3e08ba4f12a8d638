// Remembered steps. For each Question there is a *node*, with a mask of the fields that its replies have
// touched, and a table from `key & mask` to the reply. A step is kept as the bits that it flips in the key.
// So a state's successors cost a lookup for each actor and an exclusive or for each edge.
//
// A reply holds for every state that agrees on the fields it touched. The mask only grows, and so always has
// those fields. An older entry has zeros where the mask has grown since, and is right for whatever it
// matches.
//
// A node with many entries touches too many fields to be worth remembering as a whole, and is *refined*. Its
// entries then name further nodes to ask: those for the two halves of its range, or those for the parts whose
// guards hold. A single part becomes a ColumnStep, if it can.

#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "engine/common/memory.hpp"
#include "engine/common/options.hpp"
#include "engine/stepping/column_step.hpp"
#include "engine/stepping/key_map.hpp"
#include "engine/stepping/questioner.hpp"

namespace trawl::engine {

/// One thread's. Sharing it would save learning each reply again, and cost a lock on the hottest path.
class StepMemory {
 public:
  using NodeId = std::uint32_t;
  /// Its reply has no edges.
  static constexpr NodeId no_node = 0;
  /// Stands for a node that has not been made yet.
  static constexpr NodeId unknown_node = 1;

  /// Each source is looked up in the node `nodes[points[source]]`.
  struct Asks {
    const SourceList& sources;  ///< ascending
    const std::uint32_t* points;
    std::span<const NodeId> nodes;
    /// Is asked in place of unknown_node.
    std::function<NodeId(SourceIndex)> find_node;
  };

  struct Options {
    Stepping stepping = Stepping::automatic;
    std::uint64_t most_bytes = 0;  ///< of the budget
    /// Its tables are dense and are refined early, which costs a little time.
    bool is_frugal = false;
  };

  StepMemory(Questioner& questioner, MemoryBudget& budget, const Options& options);
  ~StepMemory();

  /// All states that it is asked about must have one shape, and its actor at one point.
  [[nodiscard]] NodeId add_node(const Question& question);
  /// False if there is no more memory for what is remembered.
  bool charge(std::uint64_t bytes);
  /// After the codec has learned values that left the number of its words as it was.
  void follow_codec();
  /// Learning is allowed in proportion to the states that the thread has expanded, in whichever way.
  void count_states(std::uint64_t count) { states_ += count; }

  /// Appends the edges of all replies to `out`. A source whose reply is not known, and not worth learning
  /// now, is added to `unanswered` once or more, and may have only some of its edges.
  void answer(const Asks& asks, SourceBatch& batch, KeyEdges& out, std::vector<SourceIndex>& unanswered);

  [[nodiscard]] Clock::duration time_learning() const { return time_learning_; }

 private:
  /// A reply as a table holds it. Its lowest bits are zero, and carry a SourceIndex in the work lists.
  using Entry = std::uint64_t;

  struct Node {
    Question question;
    KeyMap table;                 ///< from masked keys to entries
    std::vector<FieldId> fields;  ///< sorted
    bool is_final = false;        ///< it cannot be refined
    /// For guards: the node for each part, or no_node.
    std::vector<NodeId> part_nodes;
  };

  struct ColumnNode {
    ColumnStep step;
    std::vector<SourceIndex> waiting;
  };

  struct WorkList {
    std::vector<std::uint64_t> items;
    std::size_t count = 0;

    /// The end of the list.
    std::uint64_t* room_for(std::size_t more) {
      if (items.size() <= count + more) items.resize(2 * (count + more + 1));
      return items.data() + count;
    }
    void add(std::uint64_t item) {
      *room_for(1) = item;
      ++count;
    }
  };

  // These two leave the replies in `rest_`.
  template <class List>
  void look_up(List asks, std::size_t count, const KeyWord* headers, const KeyWord* keys);
  void look_up_by_point(const Asks& asks, const KeyWord* keys);
  void write_first_edges(const KeyWord* keys, KeyEdges& out);
  template <class Words>
  void write_edges(SourceBatch& batch, KeyEdges& out, Words words);
  void list_further_asks(SourceBatch& batch, const KeyEdges& out);
  void sort_out_rest(const Asks& asks, SourceBatch& batch, std::vector<SourceIndex>& unanswered);
  /// For an entry of which no edge is written yet.
  void file(Entry entry, SourceIndex source, SourceBatch& batch);

  [[nodiscard]] KeyWord* header(NodeId node) { return &headers_[node * (2 + words_)]; }
  [[nodiscard]] KeyBuffer masked(NodeId node, const KeyWord* key);
  [[nodiscard]] Entry find(NodeId node, const KeyWord* key);
  void remember(NodeId node, const KeyWord* key, Entry entry);
  [[nodiscard]] KeyMap empty_table(NodeId node) const;
  void follow_table(NodeId node, std::size_t bytes_before);
  void update_mask(NodeId node);

  [[nodiscard]] bool may_learn();
  [[nodiscard]] Entry learn(NodeId node, const KeyWord* key);
  [[nodiscard]] Entry entry_for(NodeId node, const Reply& reply, const KeyWord* key);
  [[nodiscard]] Entry entry_asking(const std::vector<NodeId>& nodes);
  [[nodiscard]] unsigned bits_of(const std::vector<FieldId>& fields) const;
  void refine(NodeId node, const KeyWord* key);
  void forget_entries(NodeId node);

  Questioner& questioner_;
  const KeyCodec& codec_;
  const std::size_t words_;
  const Options options_;
  MemoryBudget& budget_;
  std::uint64_t used_bytes_ = 0;
  std::uint64_t charged_bytes_ = 0;

  std::deque<Node> nodes_;
  /// What a lookup reads of each node: the address of its table, the shift for its hash, and its mask.
  std::vector<KeyWord> headers_;
  std::vector<KeyWord> headers_by_point_;
  /// By node. Null unless it is run as columns, and then it has no entries.
  std::vector<std::unique_ptr<ColumnNode>> columns_;
  // What entries refer to, in runs.
  std::vector<KeyWord> flips_;
  std::vector<std::uint32_t> label_of_flip_;
  std::vector<NodeId> further_nodes_;
  std::vector<EdgeLabel> labels_;
  std::map<std::array<std::uint64_t, 3>, std::uint32_t> label_numbers_;

  std::uint64_t states_ = 0;
  std::uint64_t replies_learned_ = 0;
  Clock::duration time_learning_{};

  WorkList asks_;
  WorkList rest_;  ///< what a lookup has not dealt with
  WorkList with_edges_;
  WorkList with_asks_;
  std::vector<ColumnNode*> columns_waiting_;
};

}  // namespace trawl::engine
