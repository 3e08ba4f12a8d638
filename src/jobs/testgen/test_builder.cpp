#include "jobs/testgen/test_builder.hpp"

#include <fmt/core.h>

namespace trawl::testgen {
namespace {

/// These bound the ways to the sketches, which a batch holds as arcs.
constexpr std::size_t climbs_per_batch = 1 << 20;
constexpr std::size_t most_sketches_per_batch = 1 << 14;
/// A short test is not worth a task of its own.
constexpr std::size_t sketches_per_task = 32;

void for_each_group(engine::Workspace& work, std::size_t sketches,
                    const std::function<void(std::size_t first, std::size_t count)>& body) {
  work.for_tasks(
      (sketches + sketches_per_task - 1) / sketches_per_task, [&](unsigned /*worker*/, std::size_t task) {
        body(task * sketches_per_task, std::min(sketches_per_task, sketches - task * sketches_per_task));
      });
}

/// The walks take their steps by turns, so that their waits for memory overlap.
void walk_in_block(const Graph& graph, const engine::SideArray<Arc>& table, std::span<const Node> starts,
                   std::span<std::vector<Arc>> walks) {
  for (std::size_t i = 0; i < starts.size(); ++i) walks[i].push_back(table[graph.slot(starts[i])]);
  for (bool goes_on = true; std::exchange(goes_on, false);) {
    for (std::vector<Arc>& walk : walks) {
      if (!graph.is_own(walk.back().other)) continue;
      walk.push_back(table[graph.slot(walk.back().other)]);
      goes_on = true;
    }
  }
}

}  // namespace

TestBuilder::TestBuilder(Context& context, const Graph& graph, const Options& options,
                         const Closings* closings)
    : context_(context),
      graph_(graph),
      closings_(closings),
      meets_states_(options.criterion == Criterion::states),
      keeps_runs_(options.layout != Layout::jsonl || options.criterion == Criterion::statements),
      credits_whole_run_(options.minimize == Minimize::greedy &&
                         (meets_states_ || options.criterion == Criterion::transitions)),
      completes_(options.complete) {
  find_parents();
  if (completes_) ways_to_end_ = ways_to(context, graph, graph.ends);
}

/// An initial node's entry has no other end, and the choice of its initial edge. If only events are wanted,
/// an entry leaps over silent edges.
void TestBuilder::find_parents() {
  parents_ = context_.work.array<Arc>(graph_.slots());
  const bool leaps = !keeps_runs_ && !credits_whole_run_;
  const auto is_silent = [&](const Arc& arc) { return leaps && arc.word == 0 && arc.other != no_node; };
  std::vector<std::size_t> silent;
  for (std::size_t slot = 0; slot < graph_.slots(); ++slot) {
    Arc& parent = parents_[slot];
    parent = slot < graph_.initial_choices.size() ? Arc{.choice = graph_.initial_choices[slot]}
                                                  : graph_.in.arc(slot, 0);
    // A parent comes before its child, and so has leapt already.
    if (is_silent(parent) && graph_.is_own(parent.other)) parent = parents_[graph_.slot(parent.other)];
    if (is_silent(parent)) silent.push_back(slot);
  }
  while (context_.work.go_on(!silent.empty())) {
    std::vector<Node> above;
    for (const std::size_t slot : silent) above.push_back(parents_[slot].other);
    const std::vector<Arc> arcs = engine::ask(context_.exchange, above, graph_.by_owner(),
                                              [&](Node node) { return parents_[graph_.slot(node)]; });
    for (std::size_t i = 0; i < arcs.size(); ++i) parents_[silent[i]] = arcs[i];
    std::erase_if(silent, [&](std::size_t slot) { return !is_silent(parents_[slot]); });
  }
}

/// For each node, the table's entries from there on. The last has no other end. A rank answers with all of
/// the way that lies in its block.
std::vector<std::vector<Arc>> TestBuilder::follow(const engine::SideArray<Arc>& table,
                                                  std::vector<Node> nodes) {
  std::vector<std::vector<Arc>> walks(nodes.size());
  std::vector<std::vector<Arc>*> walking;
  for (std::vector<Arc>& walk : walks) walking.push_back(&walk);
  const auto own_parts = [&](const std::vector<Node>& starts) {
    std::vector<std::vector<Arc>> parts(starts.size());
    for_each_group(context_.work, starts.size(), [&](std::size_t first, std::size_t count) {
      walk_in_block(graph_, table, std::span(starts).subspan(first, count),
                    std::span(parts).subspan(first, count));
    });
    return parts;
  };
  while (context_.work.go_on(!nodes.empty())) {
    std::vector<std::vector<Arc>> parts =
        engine::ask_in_bulk(context_.exchange, nodes, graph_.by_owner(), own_parts);
    nodes.clear();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      std::vector<Arc>& walk = *walking[i];
      if (walk.empty())
        walk = std::move(parts[i]);
      else
        walk.insert(walk.end(), parts[i].begin(), parts[i].end());
      if (walk.back().other == no_node) continue;
      walking[nodes.size()] = &walk;
      nodes.push_back(walk.back().other);
    }
  }
  return walks;
}

void TestBuilder::build(const std::function<std::optional<Sketch>()>& next,
                        const std::function<void(Candidates)>& keep) {
  const std::size_t batch_size =
      std::clamp<std::size_t>(climbs_per_batch / (graph_.levels() + 1), 1, most_sketches_per_batch);
  for (std::optional<Sketch> sketch = next(); context_.work.go_on(sketch.has_value());) {
    std::vector<Sketch> batch;
    for (; sketch && batch.size() < batch_size; sketch = next()) batch.push_back(*sketch);
    keep(make_tests(batch));
    context_.progress(fmt::format("{} traced", show_count(built_ += batch.size(), "run")));
  }
}

Candidates TestBuilder::make_tests(const std::vector<Sketch>& batch) {
  std::vector<Node> starts, lasts;
  for (const Sketch& sketch : batch) {
    starts.push_back(sketch.start);
    lasts.push_back(sketch.end);
  }
  const auto climbs = follow(parents_, starts);
  auto endings = completes_ ? follow(ways_to_end_, lasts) : std::vector<std::vector<Arc>>(batch.size());
  for (std::size_t i = 0; completes_ && i < batch.size(); ++i) {
    endings[i].pop_back();
    if (!endings[i].empty()) lasts[i] = endings[i].back().other;
  }

  Candidates tests(batch.size());
  for_each_group(context_.work, batch.size(), [&](std::size_t first, std::size_t count) {
    for (std::size_t i = first; i < first + count; ++i) tests[i] = assemble(batch[i], climbs[i], endings[i]);
  });
  if (closings_ == nullptr) return tests;
  const std::vector<std::uint32_t> closings =
      engine::ask(context_.exchange, lasts, graph_.by_owner(),
                  [&](Node node) { return closings_->by_slot[graph_.slot(node)]; });
  for (std::size_t i = 0; i < tests.size(); ++i) tests[i].closing = closings[i];
  return tests;
}

Candidate TestBuilder::assemble(const Sketch& sketch, std::span<const Arc> climb,
                                std::span<const Arc> ending) const {
  Candidate test;
  test.goals.reserve(sketch.edges.size() + 1);
  if (sketch.meets_start) test.goals.push_back(sketch.start);
  if (keeps_runs_) test.run.push_back(climb.back().choice);
  // For states, an edge credits its source. The last node is left over.
  const auto take = [&](EdgeId edge, std::uint32_t word, bool credits) {
    for (const char byte : graph_.traces[word]) test.trace.push_back(byte);
    if (keeps_runs_) test.run.push_back(graph_.choice_of(edge));
    if (credits) test.goals.push_back(meets_states_ ? graph_.source_of(edge) : edge);
  };
  for (std::size_t i = climb.size() - 1; i-- > 0;)
    take(graph_.edge_id(climb[i].other, climb[i].choice), climb[i].word, credits_whole_run_);
  for (std::size_t i = 0; i < sketch.edges.size(); ++i)
    take(sketch.edges[i].id, sketch.edges[i].word,
         credits_whole_run_ || (sketch.meets_edges && (!meets_states_ || i > 0)));
  if (meets_states_ && sketch.meets_edges) test.goals.push_back(sketch.end);
  Node at = sketch.end;
  for (const Arc& arc : ending)
    take(graph_.edge_id(std::exchange(at, arc.other), arc.choice), arc.word, credits_whole_run_);
  if (credits_whole_run_ && meets_states_) test.goals.push_back(at);
  tidy(test.goals);
  return test;
}

}  // namespace trawl::testgen
