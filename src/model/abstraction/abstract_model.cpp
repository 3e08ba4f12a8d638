#include "model/abstraction/abstract_model.hpp"

#include <algorithm>
#include <set>

#include "logic/conditions.hpp"
#include "model/abstraction/concretise.hpp"
#include "model/replay.hpp"

namespace trawl::abstraction {
namespace {

// A state is a label and one more byte: Expansion::complete, or else how this copy of the label is stuck.
StateView label_part(StateView state) { return state.first(state.size() - 1); }
Expansion stop_part(StateView state) { return static_cast<Expansion>(state.back()); }

Edge& add_labelled(const LabelledEdge& labelled, Expansion stop, Successors& out) {
  Edge& edge = out.add_blank(labelled.target.size() + 1);
  edge.flags = labelled.flags;
  edge.marks = labelled.marks;
  *std::ranges::copy(labelled.target, out.bytes_of(edge).begin()).out = static_cast<std::byte>(stop);
  return edge;
}

template <class Value>
void append_bytes(std::string& text, std::span<const Value> values) {
  text.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

class ClassDescriber final : public Describer {
 public:
  ClassDescriber(const Model& concrete, const Partition& partition)
      : partition_(partition), stepper_(concrete.stepper()), concrete_(concrete.describer()) {}

  StepStory step(StateView /*source*/, std::uint32_t /*choice*/) override { return {}; }
  std::vector<Position> positions(StateView state) override {
    return concrete_->positions(label_part(state));
  }
  std::vector<Variable> variables(StateView state) override {
    std::vector<Variable> list = concrete_->variables(label_part(state));
    for (std::size_t i = 0; i < partition_.size(); ++i) {
      const auto shown = std::ranges::find(list, partition_[i].name, &Variable::name);
      if (shown != list.end())
        *shown = {partition_[i].name, partition_[i].class_of(stepper_->read(label_part(state), i)).name};
    }
    return list;
  }

 private:
  const Partition& partition_;
  std::unique_ptr<Stepper> stepper_;
  std::unique_ptr<Describer> concrete_;
};

}  // namespace

class AbstractModel::LabelStepper final : public WrappingStepper {
 public:
  explicit LabelStepper(const AbstractModel& model)
      : WrappingStepper(model.inner().stepper()), model_(model), partition_(model.partition_) {}

  void initial_states(Successors& out) override {
    steps_.clear();
    inner().initial_states(steps_);
    for (const Edge& step : steps_.edges()) {
      labelled_.assign(step, steps_, partition_, inner());
      add_labelled(labelled_, Expansion::complete, out);
    }
  }

  Expansion expand(StateView state, Successors& out) override {
    if (stop_part(state) != Expansion::complete) return stop_part(state);
    const StateView label = label_part(state);
    std::set<LabelledEdge> edges;
    std::set<Expansion> stops;
    const bool within_limit = visit_members(label, [&](StateView member) {
      steps_.clear();
      const Expansion expansion = inner().expand(member, steps_);
      if (expansion == Expansion::proper_end || expansion == Expansion::deadlock) stops.insert(expansion);
      for (const Edge& step : steps_.edges()) {
        labelled_.assign(step, steps_, partition_, inner());
        edges.insert(labelled_);
      }
    });
    if (!within_limit) edges.insert({.flags = edge_flag::gave_up});
    if (edges.empty() && stops.size() < 2) return stops.empty() ? Expansion::dead_end : *stops.begin();
    for (const LabelledEdge& edge : edges) add_labelled(edge, Expansion::complete, out);
    for (const Expansion stop : stops) add_labelled({.target = {label.begin(), label.end()}}, stop, out);
    return Expansion::complete;
  }

  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    const std::optional<AtomComparison> comparison = compare_atoms(state);
    if (!comparison || !comparison->agrees()) return false;
    std::copy_n(comparison->values().begin(), std::min(values.size(), comparison->values().size()),
                values.begin());
    return true;
  }

  bool may_recur(StateView state) override { return inner().may_recur(label_part(state)); }

  /// Nothing if the state has too many members.
  std::optional<AtomComparison> compare_atoms(StateView state) {
    AtomComparison comparison(partition_, inner(), model_.atoms_);
    if (!visit_members(label_part(state), [&](StateView member) { comparison.add(member); })) return {};
    return comparison;
  }

 private:
  bool visit_members(StateView label, const StateVisitor& visit) {
    if (!model_.witnesses_) return for_each_member(partition_, inner(), label, visit);
    for (const State& witness : model_.witnesses_->at({label.begin(), label.end()})) visit(witness);
    return true;
  }

  const AbstractModel& model_;
  const Partition& partition_;
  Successors steps_;
  LabelledEdge labelled_;
};

AbstractModel::AbstractModel(std::shared_ptr<const Model> concrete, const Partition& partition,
                             std::vector<std::string> atoms, std::optional<Witnesses> witnesses)
    : WrappingModel(std::move(concrete)),
      partition_(partition),
      atoms_(std::move(atoms)),
      witnesses_(std::move(witnesses)) {}

std::unique_ptr<Stepper> AbstractModel::stepper() const { return std::make_unique<LabelStepper>(*this); }

std::unique_ptr<Describer> AbstractModel::describer() const {
  return std::make_unique<ClassDescriber>(inner(), partition_);
}

std::optional<Path> AbstractModel::confirm(const Path& path) const {
  LabelledRun run{.initial = path.initial, .loop = path.loop};
  Walker walker(*this);
  walker.take(path.initial);
  for (const std::uint32_t choice : path.choices) {
    const Edge edge = walker.take(choice);
    const StateView label = edge.has_target() ? label_part(walker.state()) : StateView();
    if (stop_part(walker.state()) != Expansion::complete) {
      run.stop = stop_part(walker.state());
    } else {
      run.edges.push_back({edge.flags, edge.marks, {label.begin(), label.end()}});
    }
  }
  if (walker.has_state() && !atoms_.empty()) {
    LabelStepper labels(*this);
    const std::optional<AtomComparison> comparison = labels.compare_atoms(walker.state());
    if (!comparison) throw TooManyCombinations();
    comparison->refuse_difference();
  }
  const std::optional<Path> concrete = concretise(run, partition_, *inner().stepper());
  return concrete ? inner().confirm(*concrete) : std::nullopt;
}

std::vector<std::string> facts_about(StateView state, const Partition& partition, Stepper& stepper,
                                     std::size_t atoms) {
  std::vector<std::uint64_t> values(logic::words_for(atoms));
  std::vector<std::string> facts{atoms == 0 || stepper.evaluate(state, values) ? "atoms" : "failure"};
  append_bytes<std::uint64_t>(facts.back(), values);

  Successors steps;
  facts.emplace_back(1, static_cast<char>(stepper.expand(state, steps)));
  LabelledEdge labelled;
  for (const Edge& step : steps.edges()) {
    labelled.assign(step, steps, partition, stepper);
    const std::uint64_t head[] = {labelled.flags, labelled.marks};
    append_bytes<std::uint64_t>(facts.emplace_back("edge"), head);
    append_bytes<std::byte>(facts.back(), labelled.target);
  }
  return facts;
}

}  // namespace trawl::abstraction
