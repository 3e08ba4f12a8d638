// The part of StepMemory that learns replies, and refines nodes.

#include "engine/stepping/step_memory.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/stepping/step_entry.hpp"

namespace trawl::engine {
namespace {

/// A node is refined when it has this many entries. Learning them takes some milliseconds, and their table
/// about fills the second cache. Finer nodes would cost more lookups for every state.
constexpr std::uint64_t entries_of_coarse_node = 8192;
/// One whose fields have more bits than this is unlikely to settle, and is refined sooner.
constexpr unsigned bits_of_wide_node = 32;
constexpr std::uint64_t entries_of_wide_node = 1024;
/// Asking the guards first costs a further lookup, so it must cut the entries by this many bits.
constexpr unsigned bits_that_guards_must_save = 3;

/// Learning a reply costs as much as some thirty direct questions to native code, or a few to an interpreter.
/// With one reply for so many states, a hopeless attempt at most doubles the time.
constexpr std::uint64_t states_per_reply_if_native = 32;
constexpr std::uint64_t states_per_reply_if_interpreted = 4;
constexpr std::uint64_t replies_for_free = 1 << 16;

constexpr std::size_t fewest_slots = 2;
constexpr std::uint64_t bytes_per_charge = 16 << 10;
constexpr std::uint64_t bytes_per_node = 512;

/// An entry that is not in its first slot takes the slow way, so tables are sparse while that is cheap.
std::uint64_t slots_for(std::uint64_t entries, bool is_frugal) {
  if (is_frugal) return std::bit_ceil(entries + entries / 2 + 1);
  return std::bit_ceil(entries * (entries < 1024 ? 8 : entries < 16384 ? 4 : 2));
}

}  // namespace

StepMemory::StepMemory(Questioner& questioner, MemoryBudget& budget, const Options& options)
    : questioner_(questioner),
      codec_(questioner.codec()),
      words_(codec_.words()),
      options_(options),
      budget_(budget) {
  // A lookup without an edge still reads a flip and a label.
  flips_.resize(words_);
  label_of_flip_.push_back(0);
  labels_.emplace_back();
  remember(add_node({}), flips_.data(), step_entry::without_edges);
  static_cast<void>(add_node({}));
}

StepMemory::~StepMemory() { budget_.give_back(charged_bytes_); }

bool StepMemory::charge(std::uint64_t bytes) {
  used_bytes_ += bytes;
  while (charged_bytes_ < used_bytes_) {
    if (charged_bytes_ + bytes_per_charge > options_.most_bytes || !budget_.take(bytes_per_charge))
      return false;
    charged_bytes_ += bytes_per_charge;
  }
  return true;
}

StepMemory::NodeId StepMemory::add_node(const Question& question) {
  const auto id = static_cast<NodeId>(nodes_.size());
  nodes_.push_back({.question = question, .table = empty_table(id)});
  columns_.emplace_back();
  headers_.resize(headers_.size() + 2 + words_);
  follow_table(id, 0);
  charge(bytes_per_node);
  return id;
}

void StepMemory::follow_codec() {
  for (NodeId node = 0; node < nodes_.size(); ++node) update_mask(node);
}

void StepMemory::update_mask(NodeId node) {
  KeyBuffer mask{};
  for (const FieldId field : nodes_[node].fields) codec_.add_bits_of(field, mask);
  copy_key(header(node) + 2, mask.data(), words_);
}

KeyMap StepMemory::empty_table(NodeId node) const { return {words_, fewest_slots, step_entry::ask(node)}; }

void StepMemory::follow_table(NodeId node, std::size_t bytes_before) {
  const KeyMap& table = nodes_[node].table;
  used_bytes_ -= bytes_before;
  charge(table.bytes());
  header(node)[0] = reinterpret_cast<std::uintptr_t>(table.slots());
  header(node)[1] = table.shift();
}

KeyBuffer StepMemory::masked(NodeId node, const KeyWord* key) {
  KeyBuffer bits;
  for (std::size_t w = 0; w < words_; ++w) bits[w] = key[w] & header(node)[2 + w];
  return bits;
}

StepMemory::Entry StepMemory::find(NodeId node, const KeyWord* key) {
  return nodes_[node].table.find(masked(node, key).data());
}

void StepMemory::remember(NodeId node, const KeyWord* key, Entry entry) {
  KeyMap& table = nodes_[node].table;
  const std::size_t bytes = table.bytes();
  table.insert(masked(node, key).data(), entry, slots_for(table.size() + 1, options_.is_frugal));
  follow_table(node, bytes);
}

void StepMemory::forget_entries(NodeId node) {
  nodes_[node].fields.clear();
  follow_table(node, std::exchange(nodes_[node].table, empty_table(node)).bytes());
  update_mask(node);
}

bool StepMemory::may_learn() {
  if (!charge(0)) return false;
  if (options_.stepping != Stepping::automatic || replies_learned_ < replies_for_free) return true;
  const std::uint64_t price =
      questioner_.stepper().is_native() ? states_per_reply_if_native : states_per_reply_if_interpreted;
  return replies_learned_ < replies_for_free + states_ / price;
}

StepMemory::Entry StepMemory::learn(NodeId id, const KeyWord* key) {
  const Clock::time_point start = Clock::now();
  ++replies_learned_;
  Node& node = nodes_[id];
  const Reply& reply = questioner_.ask_and_record(node.question, key);
  Entry entry = step_entry::exceptional;
  if (reply.kind != Reply::Kind::unsettled) {
    const std::size_t fields = node.fields.size();
    for (const FieldId field : reply.touched) {
      const auto at = std::ranges::lower_bound(node.fields, field);
      if (at == node.fields.end() || *at != field) node.fields.insert(at, field);
    }
    if (node.fields.size() != fields) update_mask(id);
    charge((node.fields.size() - fields) * sizeof(FieldId));
    entry = entry_for(id, reply, key);
    remember(id, key, entry);
    const std::uint64_t most_entries = options_.stepping == Stepping::columns ? 1
                                       : options_.is_frugal || bits_of(node.fields) > bits_of_wide_node
                                           ? entries_of_wide_node
                                           : entries_of_coarse_node;
    if (!node.is_final && node.table.size() >= most_entries) refine(id, key);
  }
  time_learning_ += Clock::now() - start;
  return entry;
}

StepMemory::Entry StepMemory::entry_for(NodeId id, const Reply& reply, const KeyWord* key) {
  if (reply.kind == Reply::Kind::deadlock) return step_entry::deadlock;
  if (reply.kind == Reply::Kind::exceptional) return step_entry::exceptional;
  if (reply.kind == Reply::Kind::parts) {
    Node& node = nodes_[id];
    node.part_nodes.resize(node.question.width(), no_node);
    std::vector<NodeId> open;
    for (const std::uint32_t part : reply.parts) {
      NodeId& of_part = node.part_nodes[part - node.question.range.begin];
      if (of_part == no_node)
        of_part = add_node({Question::Kind::steps, node.question.actor, {part, part + 1}});
      open.push_back(of_part);
    }
    return entry_asking(open);
  }
  const KeyEdges& edges = reply.edges;
  if (edges.count == 0) return step_entry::without_edges;
  const std::size_t first = label_of_flip_.size();
  flips_.resize((first + edges.count) * words_);
  for (std::size_t edge = 0; edge < edges.count; ++edge) {
    xor_keys(&flips_[(first + edge) * words_], key, edges.target(edge), words_);
    const EdgeLabel& label = edges.labels[edge];
    const auto [known, added] =
        label_numbers_.try_emplace({label.marks, label.actors, label.initiator}, labels_.size());
    if (added) labels_.push_back(label);
    label_of_flip_.push_back(known->second);
  }
  // Twice, as a vector has up to as much room again.
  charge(2 * edges.count * (words_ * sizeof(KeyWord) + sizeof(std::uint32_t)));
  return step_entry::run(step_entry::edges_bit, first, edges.count);
}

StepMemory::Entry StepMemory::entry_asking(const std::vector<NodeId>& nodes) {
  if (nodes.empty()) return step_entry::without_edges;
  further_nodes_.insert(further_nodes_.end(), nodes.begin(), nodes.end());
  charge(2 * nodes.size() * sizeof(NodeId));
  return step_entry::run(step_entry::asks_bit, further_nodes_.size() - nodes.size(), nodes.size());
}

unsigned StepMemory::bits_of(const std::vector<FieldId>& fields) const {
  unsigned bits = 0;
  for (const FieldId field : fields) bits += codec_.bits(field);
  return bits;
}

void StepMemory::refine(NodeId id, const KeyWord* key) {
  Node& node = nodes_[id];
  Question question = node.question;
  if (question.width() == 1) {
    node.is_final = true;
    if (question.kind != Question::Kind::steps || options_.stepping == Stepping::remembered) return;
    const StateView state = questioner_.state_of(key);
    std::optional<ColumnProgram> program =
        questioner_.stepper().as_columns(state, question.actor, question.range.begin);
    if (!program) return;
    ColumnStep columns(std::move(*program), question.actor, state.size(), codec_);
    if (options_.stepping == Stepping::automatic && !columns.is_quick()) return;
    charge(columns.bytes());
    columns_[id] = std::make_unique<ColumnNode>(ColumnNode{std::move(columns)});
    return forget_entries(id);
  }

  const unsigned bits = bits_of(node.fields);
  forget_entries(id);
  if (question.kind == Question::Kind::steps) {
    const Question guards{Question::Kind::guards, question.actor, question.range};
    if (bits_of(questioner_.ask_and_record(guards, key).touched) + bits_that_guards_must_save <= bits) {
      node.question = guards;
      return;
    }
  }
  const auto [begin, end] = question.range;
  std::vector<NodeId> halves;
  for (const FactoredStepper::Parts half :
       {FactoredStepper::Parts{begin, (begin + end) / 2}, FactoredStepper::Parts{(begin + end) / 2, end}}) {
    question.range = half;
    halves.push_back(add_node(question));
  }
  // With an empty mask, this one entry matches all keys.
  node.is_final = true;
  remember(id, key, entry_asking(halves));
}

}  // namespace trawl::engine
