#include "jobs/testgen/cover.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "jobs/testgen/test_builder.hpp"
#include "model/replay.hpp"

namespace trawl::testgen {
namespace {

/// One list of them all would need three times its room as it grows.
constexpr std::size_t goals_per_silent_list = 1 << 14;

/// The source statements as goals. Those with the same place and text, as from one `inline`, are one goal.
class StatementGoals {
 public:
  explicit StatementGoals(const Model& model) : model_(model), statements_(model.statements()) {}

  /// Collective. Jumps and the like are goals only if a step shows them.
  Goals number(Context& context, const Graph& graph) {
    std::vector<std::uint64_t> found(statements_.size());
    for (const auto& execution : graph.executions) found[execution.first] = 1;
    context.exchange.all_reduce(found, engine::Reduce::bit_or);
    for (std::size_t i = 0; i < statements_.size(); ++i)
      if (found[i] != 0 || statements_[i].kind == CoveredStatement::Kind::ordinary)
        goals_[key(statements_[i])];

    std::vector<std::string> names;
    std::map<std::string, int> on_line;
    for (auto& [statement, goal] : goals_) {
      goal = names.size();
      const std::string line = fmt::format("{}:{}", std::get<0>(statement), std::get<1>(statement));
      names.push_back(++on_line[line] == 1 ? line : fmt::format("{}#{}", line, on_line[line]));
    }
    return Goals::named(std::move(names));
  }

  /// All that the run executes.
  [[nodiscard]] std::vector<Goal> of(const std::vector<std::uint32_t>& run, Describer& describer) const {
    std::vector<Goal> met;
    Walker walker(model_);
    for (const std::uint32_t choice : run) {
      for (const Statement& part :
           (walker.has_state() ? describer.step(walker.state(), choice) : describer.start(choice)).executed())
        if (const auto goal = goals_.find(key(part)); goal != goals_.end()) met.push_back(goal->second);
      walker.take(choice);
    }
    return met;
  }

 private:
  using Key = std::tuple<std::string, std::uint32_t, std::uint32_t, std::string>;
  template <class AnyStatement>
  static Key key(const AnyStatement& statement) {
    return {statement.place.file, statement.place.line, statement.place.column, statement.text};
  }

  const Model& model_;
  std::vector<CoveredStatement> statements_;
  std::map<Key, Goal> goals_;
};

class GraphCover {
 public:
  GraphCover(Context& context, const Model& model, const Options& options, const iolts::System* system)
      : context_(context),
        model_(model),
        options_(options),
        graph_(explore_graph(context, model,
                             {.refuse_assertions = options.errors == Errors::refuse,
                              .refuse_errors = options.errors != Errors::ignore,
                              .statements = options.criterion == Criterion::statements})) {
    if (system != nullptr) closings_ = read_alternatives(context, *system, graph_, !options.no_alt);
    graph_.in = graph_.out.reversed(context.work);
    builder_.emplace(context, graph_, options, closings_ ? &*closings_ : nullptr);
  }

  Draft run() {
    draft_.goals = {Goals::Kind::nodes, graph_.nodes(), graph_.nodes()};
    if (options_.criterion == Criterion::statements)
      statements();
    else if (options_.criterion == Criterion::states)
      states();
    else if (options_.criterion == Criterion::transitions)
      transitions();
    else
      ends();
    draft_.alphabet = std::move(graph_.alphabet);
    if (closings_) draft_.closings = std::move(closings_->steps);
    return std::move(draft_);
  }

 private:
  using Sketches = std::function<std::optional<Sketch>()>;

  void build(const Sketches& next) {
    builder_->build(next, [&](Candidates tests) { draft_.add_all(context_, std::move(tests)); });
  }

  static Sketches each_node(const std::vector<Node>& nodes) {
    return [&nodes, next = std::size_t{0}]() mutable {
      return next < nodes.size() ? std::optional(Sketch{nodes[next++]}) : std::nullopt;
    };
  }

  /// Collective. The links need only their node and choice.
  Sketches each_edge(std::vector<Link> links) {
    links = engine::route(context_.exchange, std::move(links),
                          [&](const Link& link) { return graph_.owner(link.node); });
    single_edges_.clear();
    for (Link& link : links) {
      link.arc = graph_.out.arc(graph_.out.find(graph_.slot(link.node), link.arc.choice));
      single_edges_.push_back({graph_.edge_id(link.node, link.arc.choice), link.arc.word});
    }
    return [this, own = std::move(links), next = std::size_t{0}]() mutable -> std::optional<Sketch> {
      if (next == own.size()) return {};
      const std::size_t i = next++;
      return Sketch{own[i].node, {&single_edges_[i], 1}, own[i].arc.other};
    };
  }

  void statements() {
    StatementGoals goals(model_);
    draft_.goals = goals.number(context_, graph_);
    std::vector<Link> links;
    for (const auto& execution : graph_.executions) links.push_back(execution.second);
    const auto describer = model_.describer();
    builder_->build(each_edge(std::move(links)), [&](Candidates tests) {
      for (Candidate& test : tests) test.goals = goals.of(test.run, *describer);
      draft_.add_all(context_, std::move(tests));
    });
  }

  void ends() {
    const bool failures = options_.errors == Errors::goal;
    draft_.goals.count = context_.sum(failures ? graph_.failures.size() : graph_.ends.size());
    build(failures ? each_edge(graph_.failures) : each_node(graph_.ends));
  }

  /// In the tree of parents, every trail ends in a leaf.
  void states() {
    keep_tree_of_parents();
    std::vector<Node> lone;
    for (std::size_t slot = 0; slot < graph_.initial_choices.size(); ++slot)
      if (graph_.out.degree(slot) == 0) lone.push_back(graph_.node(slot));
    build(each_node(lone));
    follow_all_trails();
  }

  void keep_tree_of_parents() {
    graph_.out = {};
    engine::EdgeTable& up = graph_.in.table();
    std::uint64_t kept = 0;
    for (std::size_t slot = 0; slot < graph_.slots(); ++slot) {
      const std::uint64_t parent = std::exchange(up.first(slot), kept);
      if (slot >= graph_.initial_choices.size())
        up.set(kept++, up.target_rank(parent), up.target(parent), up.label(parent));
    }
    up.first(graph_.slots()) = kept;

    graph_.out = graph_.in.reversed(context_.work);
    std::vector<Arc> children;
    for (std::size_t slot = 0; slot < graph_.slots(); ++slot) {
      children.clear();
      for (const Arc arc : graph_.out[slot]) children.push_back(arc);
      std::ranges::sort(children, {}, &Arc::choice);
      for (std::size_t edge = graph_.out.first(slot); const Arc& arc : children) {
        const std::size_t owner = graph_.owner(arc.other);
        graph_.out.table().set(edge++, static_cast<std::uint32_t>(owner),
                               static_cast<std::uint32_t>(arc.other - graph_.node_on(owner, 0)), arc.label());
      }
    }
  }

  void transitions() {
    draft_.goals = {Goals::Kind::edges, graph_.edges, graph_.edge_id(graph_.nodes(), 0), graph_.choice_bits};
    if (options_.minimize != Minimize::optimal) return follow_all_trails();
    const Trails paths = fewest_paths(context_, graph_);
    graph_.in = {};
    graph_.out = {};
    follow_trails(paths);
  }

  void follow_all_trails() {
    context_.progress("splitting the edges into trails");
    split_into_trails(context_.work, graph_, [&](const Trails& trails) { follow_trails(trails); });
  }

  void follow_trails(const Trails& trails) {
    std::size_t trail = 0, first = 0;
    build([&]() -> std::optional<Sketch> {
      if (trail == trails.ends.size()) return {};
      const Trails::End& end = trails.ends[trail];
      const Node start = graph_.source_of(trails.edges[first].id);
      const std::uint64_t depth = graph_.depth(start);
      const std::uint64_t room = std::max(options_.max_length.value_or(UINT64_MAX), depth + 1) - depth;
      const auto edges = trails.edges.values().subspan(first, std::min(room, end.place - first));
      const bool is_last = (first += edges.size()) == end.place;
      if (is_last) ++trail;
      return Sketch{start, edges, is_last ? end.node : graph_.source_of(trails.edges[first].id),
                    options_.criterion == Criterion::states && depth == 0, true};
    });
  }

  Context& context_;
  const Model& model_;
  const Options& options_;
  Graph graph_;
  std::optional<Closings> closings_;
  std::optional<TestBuilder> builder_;
  std::vector<TrailEdge> single_edges_;
  Draft draft_;
};

}  // namespace

void Draft::add(Candidate test) {
  if (test.trace.empty()) {
    ++empty_traces;
    if (silent.empty() || silent.back().size() + test.goals.size() > silent.back().capacity()) {
      silent.emplace_back().reserve(std::max(goals_per_silent_list, test.goals.size()));
      silent_bytes_ += silent.back().capacity() * sizeof(Goal);
    }
    silent.back().insert(silent.back().end(), test.goals.begin(), test.goals.end());
    return;
  }
  bytes_ += test.bytes();
  tests.push_back(std::move(test));
  // Where little is observed, most runs have the trace of another.
  if (tests.size() < merge_at_) return;
  merge_own(tests);
  merge_at_ = std::max(merge_at_, 4 * tests.size());
  bytes_ = 0;
  for (const Candidate& kept : tests) bytes_ += kept.bytes();
}

void Draft::add_all(Context& context, Candidates batch) {
  for (Candidate& test : batch) add(std::move(test));
  context.work.require_memory(context.tests_charge.raise_to(bytes_ + silent_bytes_));
}

Draft cover_graph(Context& context, const Model& model, const Options& options, const iolts::System* system) {
  return GraphCover(context, model, options, system).run();
}

}  // namespace trawl::testgen
