#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/lower/flow.hpp"

namespace trawl::promela {
namespace {

/// Escapes are copied to each point that they guard, so a short text can ask for very many.
constexpr std::size_t most_options = 5'000'000;

/// Turns the nodes that control can reach into Points.
class AutomatonBuilder {
 public:
  AutomatonBuilder(LowerContext& context, FlowGraph& graph)
      : context_(context),
        program_(context.program),
        graph_(graph),
        nodes_(graph.nodes),
        points_(nodes_.size(), none),
        landings_(nodes_.size()) {}

  void build() {
    const std::size_t failures = context_.mistakes.failures();
    link_jumps();
    const std::vector<std::pair<std::size_t, Id>> watched = watched_labels();
    if (graph_.is_damaged || context_.mistakes.failures() != failures) return;
    for (FlowNode& node : nodes_) node.is_step = node.is_step || node.marks != 0;
    for (Id node = 0; node < nodes_.size(); ++node) land(node);

    Proctype& proctype = program_.proctypes[graph_.proctype];
    proctype.start = point_of(land(graph_.start).node);
    if (proctype.kind == Proctype::Kind::notrace) point_of(graph_.end);
    while (!pending_.empty()) {
      const Id node = pending_.back();
      pending_.pop_back();
      add_options(node);
    }
    proctype.end = points_[graph_.end];
    for (const auto& [reference, node] : watched) program_.labels[reference] = points_[node];
  }

 private:
  /// Where control comes to rest from a node, through any free jumps.
  struct Landing {
    Id node = none;
    bool atomic = true;  ///< every node on the way is inside an atomic
  };

  struct Offer {
    Id node = none;
    Id d_step = none;        ///< the one that it opens
    std::uint8_t marks = 0;  ///< of the labels in front of it that are no points here
  };

  void link_jumps() {
    for (FlowNode& node : nodes_) {
      if (node.label.empty()) continue;
      if (!context_.attempt([&] { node.next = label_node({node.label, node.where}, node.around.scope); }))
        continue;
      if (!graph_.is_damaged && nodes_[node.next].around.d_step != node.around.d_step)
        context_.complain(node.where, "a goto cannot enter or leave a d_step");
    }
  }

  Id label_node(const syntax::Name& label, Id scope) const {
    const Id node = graph_.find_label(label.text, scope);
    if (node != none) return node;
    context_.fail_on_unknown(
        label, fmt::format("'{}' has no label '{}'", program_.proctypes[graph_.proctype].name, label.text),
        [&] {
          std::vector<std::string_view> known;
          for (const auto& entry : graph_.labels) known.push_back(entry.first.first);
          return known;
        });
  }

  /// A jump with such a label is a step, so that a process can be seen to stand there.
  std::vector<std::pair<std::size_t, Id>> watched_labels() {
    std::vector<std::pair<std::size_t, Id>> watched;
    for (std::size_t i = 0; i < context_.label_references.size(); ++i) {
      const LabelReference& reference = context_.label_references[i];
      if (reference.proctype != graph_.proctype) continue;
      if (context_.attempt([&] { watched.emplace_back(i, label_node(reference.label, 0)); }))
        nodes_[watched.back().second].is_step = true;
    }
    return watched;
  }

  Landing land(Id start) {
    std::vector<Id> chain;
    Id node = start;
    for (; landings_[node].node == none && nodes_[node].kind == FlowNode::Kind::jump && !nodes_[node].is_step;
         node = nodes_[node].next) {
      chain.push_back(node);
      if (chain.size() > nodes_.size())
        context_.fail(nodes_[node].where, "these jumps only lead to each other");
    }
    if (landings_[node].node == none) landings_[node] = {node, nodes_[node].around.atomic};
    for (; !chain.empty(); chain.pop_back()) {
      const Landing further = landings_[nodes_[chain.back()].next];
      landings_[chain.back()] = {further.node, further.atomic && nodes_[chain.back()].around.atomic};
    }
    return landings_[start];
  }

  /// Inside an atomic SPIN keeps the jump that leads out of it, or to its last statement, as a step. That
  /// shows only where the process can be stopped in front of the jump, and is left out elsewhere.
  Landing land_after(const FlowNode& source) {
    const auto is_within = [](const FlowNode& node) { return node.around.atomic && !node.ends_atomic; };
    const bool may_be_stopped =
        source.kind == FlowNode::Kind::jump || nodes_[source.next].around.unless != none ||
        program_.has_priorities || !program_.proctypes[graph_.proctype].provided.is_true() ||
        (program_.steps[source.step].kind == Step::Kind::send && program_.has_rendezvous());
    if (may_be_stopped && is_within(source) && source.around.d_step == none) {
      for (Id id = source.next;
           nodes_[id].kind == FlowNode::Kind::jump && !nodes_[id].is_step && nodes_[id].around.atomic;
           id = nodes_[id].next)
        if (!is_within(nodes_[nodes_[id].next])) return {id, true};
    }
    return land(source.next);
  }

  Id point_of(Id node) {
    if (points_[node] == none) {
      points_[node] = static_cast<Id>(program_.points.size());
      const Id d_step = nodes_[node].around.d_step;
      program_.points.push_back(
          {.proctype = graph_.proctype,
           .marks = nodes_[node].marks,
           .is_final = nodes_[node].kind == FlowNode::Kind::end,
           .d_step = d_step == none ? none : d_steps_.emplace(d_step, points_[node]).first->second});
      pending_.push_back(node);
    }
    return points_[node];
  }

  /// Adds a rank for each escape around `unless` that has none yet, the outermost first.
  void add_escapes(Id unless, Id d_step) {
    if (unless == none || std::ranges::find(ranked_escapes_, unless) != ranked_escapes_.end()) return;
    add_escapes(graph_.escapes[unless].outer, d_step);
    ranked_escapes_.push_back(unless);
    std::vector<Offer> rank;
    gather(graph_.escapes[unless].first, {.d_step = d_step}, rank);
    ranks_.push_back(std::move(rank));
  }

  void gather(Id id, Offer offer, std::vector<Offer>& rank) {
    const FlowNode& node = nodes_[id];
    add_escapes(node.around.unless, offer.d_step);
    if (node.kind != FlowNode::Kind::choice) {
      offer.node = id;
      rank.push_back(offer);
      return;
    }
    if (node.opens_d_step) offer.d_step = id;
    const auto outer = std::ssize(ranks_);
    for (const Id option : node.options) {
      const auto earlier = std::ssize(ranks_);
      gather(option, {none, offer.d_step, static_cast<std::uint8_t>(offer.marks | nodes_[option].marks)},
             rank);
      // As in SPIN, the escape of a later option outranks that of an earlier one.
      std::rotate(ranks_.begin() + outer, ranks_.begin() + earlier, ranks_.end());
    }
  }

  void add_options(Id node) {
    ranks_.clear();
    ranked_escapes_.clear();
    std::vector<Offer> own;
    gather(node, {}, own);
    ranks_.push_back(std::move(own));

    std::vector<Option> options;
    bool has_else = false;
    for (const std::vector<Offer>& rank : ranks_) {
      const auto higher = static_cast<std::uint32_t>(options.size());
      for (std::size_t i = 0; i < rank.size(); ++i) {
        const Offer& offer = rank[i];
        const FlowNode& source = nodes_[offer.node];
        const auto index = static_cast<std::uint32_t>(options.size());
        const bool joins_group = offer.d_step != none && i > 0 && rank[i - 1].d_step == offer.d_step;
        Option option{source.step, higher, joins_group ? options.back().group_start : index, i == 0};
        if (nodes_[node].around.d_step != none) {
          option.outranked_by = index;
        } else if (program_.steps[source.step].is_else && !opens_choice_in_d_step(offer)) {
          if (std::exchange(has_else, true) && &rank == &ranks_.back())
            context_.fail(source.where,
                          "with the choices that open its options, this choice has a second 'else'");
          option.outranked_by = index;
        }
        options.push_back(option);
        connect(offer, node);
      }
      has_else = false;
    }
    if ((option_count_ += options.size()) > most_options)
      context_.give_up(nodes_[node].where,
                       fmt::format("the proctype has more than {} transitions", most_options));
    program_.points[points_[node]].options = std::move(options);
  }

  /// Such an `else` looks only at the d_step's own guards.
  [[nodiscard]] bool opens_choice_in_d_step(const Offer& offer) const {
    return offer.d_step != none && nodes_[offer.d_step].options.front() != offer.node;
  }

  void connect(const Offer& offer, Id from) {
    const FlowNode& source = nodes_[offer.node];
    if (source.kind == FlowNode::Kind::end) return;
    const Landing landing = land_after(source);
    const Id target = point_of(landing.node);
    Step& step = program_.steps[source.step];
    step.target = target;
    if (source.around.d_step != none && nodes_[landing.node].around.d_step == source.around.d_step) {
      step.then = Step::Then::d_step;
    } else if (source.around.atomic && landing.atomic) {
      step.then = Step::Then::atomic;
    }
    if (offer.marks != 0) {
      const Id marked = offer.d_step == none ? target : point_of(exit_of(offer.d_step));
      program_.points[marked].marks |= offer.marks;
    }

    const FlowNode& next = nodes_[source.next];
    const bool jumps_out_of_atomic =
        next.kind == FlowNode::Kind::jump && next.around.atomic && !landing.atomic;
    if (source.is_skip && landing.node == from && source.around.d_step == none && !jumps_out_of_atomic &&
        program_.proctypes[graph_.proctype].kind == Proctype::Kind::process)
      context_.fail(source.where,
                    "this step does nothing and leads back to itself, so the process could idle for ever",
                    "to wait, let the process block: 'end: false'");
  }

  /// The node that follows a d_step.
  Id exit_of(Id d_step) { return land(nodes_[d_step].next).node; }

  LowerContext& context_;
  Program& program_;
  FlowGraph& graph_;
  std::vector<FlowNode>& nodes_;
  std::vector<Id> points_;
  std::vector<Landing> landings_;
  std::vector<Id> pending_;
  std::map<Id, Id> d_steps_;
  std::vector<std::vector<Offer>> ranks_;
  std::vector<Id> ranked_escapes_;
  std::size_t option_count_ = 0;
};

}  // namespace

Id FlowGraph::find_label(std::string_view name, Id scope) const {
  for (; scope != none; scope = outer_scopes[scope])
    if (const auto entry = labels.find({name, scope}); entry != labels.end()) return entry->second.node;
  return none;
}

void build_automaton(LowerContext& context, FlowGraph& graph) { AutomatonBuilder(context, graph).build(); }

}  // namespace trawl::promela
