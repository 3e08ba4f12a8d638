#include "engine/passes/labelled_model.hpp"

#include <mutex>
#include <stdexcept>
#include <unordered_map>

#include "engine/net/wire.hpp"
#include "model/factored_wrapper.hpp"

namespace trawl::engine {

/// Numbers lists of events, for all threads of a rank.
class LabelledModel::WordTable {
 public:
  std::uint32_t number_of(const std::string& packed) {
    const std::scoped_lock lock(mutex_);
    if (numbers_.size() + 1 == std::size_t{1} << EdgeMark::word_bits)
      throw std::length_error("the edges have more than 2^30 different lists of events");
    return numbers_.try_emplace(packed, numbers_.size() + 1).first->second;
  }

  [[nodiscard]] std::vector<Word> words() const {
    std::vector<Word> all(numbers_.size() + 1);
    for (const auto& [packed, number] : numbers_)
      for (Unpacker in(std::as_bytes(std::span(packed))); !in.done();) unpack(in, all[number].emplace_back());
    return all;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
};

namespace {

/// One thread's way to copy edges with their marks.
class EdgeMarker {
 public:
  explicit EdgeMarker(LabelledModel::WordTable& table) : table_(table) {}

  /// Empty, for the edges to be marked.
  Successors& buffer() {
    edges_.clear();
    return edges_;
  }

  void copy_to(Successors& out, std::uint32_t first_order, bool is_choice) {
    for (std::uint32_t order = first_order; const Edge& edge : edges_.edges()) {
      const EdgeMark mark{order++, is_choice, (edge.flags & edge_flag::assertion) != 0, word_of(edge)};
      copy_edge(edge, edges_.target(edge), out).marks = mark.encode();
    }
  }

 private:
  /// The cache spares the table's lock, and need not hold all words.
  static constexpr std::size_t most_cached = 1 << 16;

  std::uint32_t word_of(const Edge& edge) {
    if (edge.events_size == 0) return 0;
    packed_.clear();
    for (const Event& event : edges_.events(edge)) {
      const std::uint64_t size = event.label.size();
      packed_.append(reinterpret_cast<const char*>(&size), sizeof size).append(event.label);
    }
    if (cache_.size() == most_cached) cache_.clear();
    const auto [entry, is_new] = cache_.try_emplace(packed_);
    if (is_new) entry->second = table_.number_of(packed_);
    return entry->second;
  }

  LabelledModel::WordTable& table_;
  Successors edges_;
  std::string packed_;
  std::unordered_map<std::string, std::uint32_t> cache_;
};

/// An edge's order is its actor, its part, and its place among the part's edges.
class LabelledParts final : public WrappingFactoredStepper {
 public:
  LabelledParts(FactoredStepper& parts, EdgeMarker& marker)
      : WrappingFactoredStepper(parts), marker_(marker) {}

  void steps(StateView state, std::uint32_t actor, std::optional<Parts> chosen, Successors& out) override {
    const Parts range = chosen ? *chosen : Parts{0, inner().parts(state, actor)};
    for (std::uint32_t part = range.begin; part < range.end; ++part) {
      Successors& edges = marker_.buffer();
      inner().steps(state, actor, Parts{part, part + 1}, edges);
      if (actor >> actor_bits != 0 || part >> part_bits != 0 || edges.size() >> edge_bits != 0) {
        out.add({}).flags = edge_flag::error;  // a flag leaves the state to the Stepper
        return;
      }
      marker_.copy_to(out, (actor << part_bits | part) << edge_bits, false);
    }
  }

  Expansion ending(StateView state, Successors& out) override {
    const Expansion expansion = inner().ending(state, marker_.buffer());
    marker_.copy_to(out, 0, false);
    return expansion;
  }

 private:
  static constexpr unsigned actor_bits = 8, part_bits = 12, edge_bits = 12;

  EdgeMarker& marker_;
};

class LabellingStepper final : public WrappingStepper {
 public:
  LabellingStepper(std::unique_ptr<Stepper> stepper, LabelledModel::WordTable& table)
      : WrappingStepper(std::move(stepper)), marker_(table) {}

  Expansion expand(StateView state, Successors& out) override {
    const Expansion expansion = inner().expand(state, marker_.buffer());
    marker_.copy_to(out, 0, true);
    return expansion;
  }

  FactoredStepper* factored() override {
    FactoredStepper* const parts = inner().factored();
    if (parts == nullptr || !parts->rules().keeps_order) return nullptr;
    if (!parts_) parts_.emplace(*parts, marker_);
    return &*parts_;
  }

 private:
  EdgeMarker marker_;
  std::optional<LabelledParts> parts_;
};

}  // namespace

LabelledModel::LabelledModel(std::shared_ptr<const Model> model)
    : WrappingModel(std::move(model)), words_(std::make_unique<WordTable>()) {}

LabelledModel::~LabelledModel() = default;

std::unique_ptr<Stepper> LabelledModel::stepper() const {
  return std::make_unique<LabellingStepper>(inner().stepper(), *words_);
}

std::vector<Word> LabelledModel::words() const { return words_->words(); }

}  // namespace trawl::engine
