#include "jobs/testgen/cover.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "jobs/testgen/trails.hpp"
#include "model/replay.hpp"

namespace trawl::testgen {
namespace {

/// What a test is there for: a node, and edges from there. It gets there along the tree of parents.
struct Sketch {
  Node start = 0;
  std::span<const Link> links;
  std::vector<Goal> goals;
};

/// Makes tests of sketches, in batches, with one exchange for each level.
class TestBuilder {
 public:
  TestBuilder(Job& job, const Graph& graph, const Options& options)
      : job_(job),
        graph_(graph),
        criterion_(*options.criterion),
        keeps_runs_(options.layout != Layout::jsonl || criterion_ == Criterion::statements),
        credits_whole_run_(options.minimize == Minimize::greedy &&
                           (criterion_ == Criterion::states || criterion_ == Criterion::transitions)) {
    find_parents();
    if (options.complete) ways_to_end_ = ways_to(job, graph, graph.ends);
    completes_ = options.complete;
  }

  /// Collective.
  void build(const std::function<std::optional<Sketch>()>& next, const std::function<void(Candidate)>& add) {
    constexpr std::size_t steps_per_batch = 1 << 21;
    const std::size_t batch_size =
        std::clamp<std::size_t>(steps_per_batch / (graph_.levels() + 1), 1, 1 << 14);
    std::uint64_t built = 0;
    for (std::optional<Sketch> sketch = next(); job_.go_on(sketch.has_value());) {
      std::vector<Sketch> batch;
      std::vector<Node> starts, lasts;
      for (; sketch && batch.size() < batch_size; sketch = next()) {
        starts.push_back(sketch->start);
        lasts.push_back(sketch->links.empty() ? sketch->start : sketch->links.back().arc.other);
        batch.push_back(std::move(*sketch));
      }
      const auto climbs = follow(parents_, starts);
      const auto endings =
          completes_ ? follow(ways_to_end_, lasts) : std::vector(batch.size(), std::vector<Arc>(1));
      for (std::size_t i = 0; i < batch.size(); ++i) add(assemble(batch[i], climbs[i], endings[i]));
      job_.progress(fmt::format("{} traced", show_count(built += batch.size(), "run")));
    }
  }

 private:
  /// An initial node's entry has no other end, and the choice of its initial edge. If only events are wanted,
  /// an entry leaps over silent edges.
  void find_parents() {
    parents_.resize(graph_.slots());
    for (std::size_t slot = 0; slot < parents_.size(); ++slot)
      parents_[slot] = slot < graph_.initial_choices.size() ? Arc{.choice = graph_.initial_choices[slot]}
                                                            : graph_.in[slot].front();
    if (keeps_runs_ || credits_whole_run_) return;
    for (bool leapt = true; job_.go_on(leapt);) {
      std::vector<std::size_t> silent;
      std::vector<Node> above;
      for (std::size_t slot = 0; slot < parents_.size(); ++slot) {
        Arc& parent = parents_[slot];
        const auto is_silent = [&] { return parent.word == 0 && parent.other != no_node; };
        while (is_silent() && graph_.owner(parent.other) == graph_.rank)
          parent = parents_[graph_.slot(parent.other)];
        if (!is_silent()) continue;
        silent.push_back(slot);
        above.push_back(parent.other);
      }
      const std::vector<Arc> arcs = look_up(parents_, above);
      for (std::size_t i = 0; i < arcs.size(); ++i) parents_[silent[i]] = arcs[i];
      leapt = !arcs.empty();
    }
  }

  std::vector<Arc> look_up(const std::vector<Arc>& table, const std::vector<Node>& nodes) {
    return job_.ask(nodes, graph_.by_owner(), [&](Node node) { return table[graph_.slot(node)]; });
  }

  /// For each node, the table's entries from there on. The last has no other end.
  std::vector<std::vector<Arc>> follow(const std::vector<Arc>& table, std::vector<Node> nodes) {
    std::vector<std::vector<Arc>> walks(nodes.size());
    std::vector<std::vector<Arc>*> walking;
    for (std::vector<Arc>& walk : walks) walking.push_back(&walk);
    while (job_.go_on(!nodes.empty())) {
      const std::vector<Arc> arcs = look_up(table, nodes);
      nodes.clear();
      for (std::size_t i = 0; i < arcs.size(); ++i) {
        walking[i]->push_back(arcs[i]);
        if (arcs[i].other == no_node) continue;
        walking[nodes.size()] = walking[i];
        nodes.push_back(arcs[i].other);
      }
    }
    return walks;
  }

  Candidate assemble(Sketch& sketch, std::span<const Arc> climb, std::span<const Arc> ending) const {
    Candidate test{.goals = std::move(sketch.goals)};
    const auto take = [&](Node source, const Arc& arc) {
      test.trace += graph_.words[arc.word];
      if (keeps_runs_) test.run.push_back(arc.choice);
      if (credits_whole_run_)
        test.goals.push_back(criterion_ == Criterion::states ? source : edge_id(source, arc.choice));
    };
    if (keeps_runs_) test.run.push_back(climb.back().choice);
    for (std::size_t i = climb.size() - 1; i-- > 0;) take(climb[i].other, climb[i]);
    Node at = sketch.start;
    for (const Link& link : sketch.links) take(std::exchange(at, link.arc.other), link.arc);
    for (const Arc& arc : ending.first(ending.size() - 1)) take(std::exchange(at, arc.other), arc);
    if (credits_whole_run_ && criterion_ == Criterion::states) test.goals.push_back(at);
    return test;
  }

  Job& job_;
  const Graph& graph_;
  Criterion criterion_;
  bool keeps_runs_;
  bool credits_whole_run_;
  bool completes_ = false;
  std::vector<Arc> parents_, ways_to_end_;
};

/// The source statements as goals. Those with the same place and text, as from one `inline`, are one goal.
class StatementGoals {
 public:
  explicit StatementGoals(const Model& model) : model_(model), statements_(model.statements()) {}

  /// Collective. Jumps and the like are goals only if a step shows them.
  Goals number(Job& job, const Graph& graph) {
    std::vector<std::uint64_t> found(statements_.size());
    for (const auto& execution : graph.executions) found[execution.first] = 1;
    job.exchange.all_reduce(found, engine::Reduce::bit_or);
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
    return {names.size(), [names](Goal one) { return names[one]; }, true};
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
  GraphCover(Job& job, const Model& model, const Options& options)
      : job_(job),
        model_(model),
        options_(options),
        graph_(explore_graph(job, model,
                             {.refuse_assertions = options.errors == Errors::refuse,
                              .refuse_errors = options.errors != Errors::ignore,
                              .statements = options.criterion == Criterion::statements})),
        builder_(job, graph_, options) {}

  Draft run() {
    draft_.goals.name = [](Goal node) { return fmt::format("s{}", node); };
    if (options_.criterion == Criterion::statements)
      statements();
    else if (options_.criterion == Criterion::states)
      states();
    else if (options_.criterion == Criterion::transitions)
      transitions();
    else
      ends();
    draft_.alphabet = std::move(graph_.alphabet);
    return std::move(draft_);
  }

 private:
  void build(const std::function<std::optional<Sketch>()>& next) {
    builder_.build(next, [&](Candidate test) { draft_.add(std::move(test)); });
  }

  /// A sketch for each link, or for its node alone. The links need only their node and choice.
  std::function<std::optional<Sketch>()> each_of(std::vector<Link>& links, bool with_arc) {
    if (with_arc) {
      links = job_.route(std::move(links), [&](const Link& link) { return graph_.owner(link.node); });
      for (Link& link : links)
        link.arc = graph_.out.arc(graph_.out.find(graph_.slot(link.node), link.arc.choice));
    }
    return [&links, with_arc, next = std::size_t{0}]() mutable -> std::optional<Sketch> {
      if (next == links.size()) return {};
      const Link& link = links[next++];
      return Sketch{link.node, {&link, with_arc ? 1U : 0U}, {link.node}};
    };
  }

  void statements() {
    StatementGoals goals(model_);
    draft_.goals = goals.number(job_, graph_);
    std::vector<Link> links;
    for (const auto& execution : graph_.executions) links.push_back(execution.second);
    const auto describer = model_.describer();
    builder_.build(each_of(links, true), [&](Candidate test) {
      test.goals = goals.of(test.run, *describer);
      draft_.add(std::move(test));
    });
  }

  void ends() {
    const bool failures = options_.errors == Errors::goal;
    std::vector<Link> links = failures ? graph_.failures : std::vector<Link>();
    if (!failures)
      for (const Node end : graph_.ends) links.push_back({end});
    draft_.goals.count = job_.sum(links.size());
    build(each_of(links, failures));
  }

  /// In the tree of parents, every trail ends in a leaf.
  void states() {
    draft_.goals.count = graph_.nodes();
    std::vector<Link> up, down, lone;
    for (std::size_t slot = graph_.initial_choices.size(); slot < graph_.slots(); ++slot) {
      const Arc& parent = graph_.in[slot].front();
      up.push_back({graph_.node(slot), parent});
      down.push_back({parent.other, {graph_.node(slot), parent.word, parent.choice}});
    }
    graph_.in = Adjacency(job_, std::move(up), graph_.slots(), Adjacency::Order::by_other_end);
    graph_.out = Adjacency(job_, std::move(down), graph_.slots(), Adjacency::Order::by_choice);
    for (std::size_t slot = 0; slot < graph_.initial_choices.size(); ++slot)
      if (graph_.out[slot].empty()) lone.push_back({graph_.node(slot)});
    build(each_of(lone, false));
    follow_trails(split_into_trails(job_, graph_, graph_.in, graph_.out));
  }

  void transitions() {
    draft_.goals = {graph_.edges,
                    [](Goal edge) { return fmt::format("t{}.{}", source_of(edge), choice_of(edge)); }};
    follow_trails(options_.minimize == Minimize::optimal
                      ? fewest_paths(job_, graph_)
                      : split_into_trails(job_, graph_, graph_.in, graph_.out));
  }

  void follow_trails(const Trails& trails) {
    graph_.in = graph_.out = {};
    std::size_t trail = 0, first = 0;
    build([&]() -> std::optional<Sketch> {
      if (trail == trails.ends.size()) return {};
      Sketch sketch{trails.links[first].node};
      const std::uint64_t depth = graph_.depth(sketch.start);
      const std::uint64_t room = std::max(options_.max_length.value_or(UINT64_MAX), depth + 1) - depth;
      sketch.links = std::span(trails.links).subspan(first, std::min(room, trails.ends[trail] - first));
      if ((first += sketch.links.size()) == trails.ends[trail]) ++trail;

      const bool of_states = options_.criterion == Criterion::states;
      if (of_states && depth == 0) sketch.goals.push_back(sketch.start);
      for (const Link& link : sketch.links)
        sketch.goals.push_back(of_states ? link.arc.other : edge_id(link.node, link.arc.choice));
      return sketch;
    });
  }

  Job& job_;
  const Model& model_;
  const Options& options_;
  Graph graph_;
  TestBuilder builder_;
  Draft draft_;
};

}  // namespace

void Draft::add(Candidate test) {
  if (test.trace.empty()) {
    ++empty_traces;
    silent.insert(silent.end(), test.goals.begin(), test.goals.end());
    return;
  }
  tests.push_back(std::move(test));
  // Where little is observed, most runs have the trace of another.
  if (tests.size() < merge_at_) return;
  merge_own(tests);
  merge_at_ = std::max(merge_at_, 4 * tests.size());
}

Draft cover_graph(Job& job, const Model& model, const Options& options) {
  return GraphCover(job, model, options).run();
}

}  // namespace trawl::testgen
