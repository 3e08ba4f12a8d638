#include "jobs/testgen/trails.hpp"

#include <gtest/gtest.h>

#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <set>

namespace trawl::testgen {
namespace {

/// By node and then by choice.
using Targets = std::vector<std::vector<Node>>;
/// The ids of its edges, and then its last node.
using Trail = std::vector<std::uint64_t>;
constexpr unsigned trail_choice_bits = 4;

std::uint32_t word_of_edge(EdgeId edge) { return static_cast<std::uint32_t>(edge % 1000); }

std::multiset<Trail> trails_by_definition(const Targets& targets) {
  std::map<EdgeId, EdgeId> next;
  std::set<EdgeId> left, followers;
  std::vector<std::size_t> arrivals(targets.size());
  for (Node node = 0; node < targets.size(); ++node)
    for (EdgeId edge = node << trail_choice_bits; const Node target : targets[node]) {
      if (const std::size_t index = arrivals[target]++; index < targets[target].size())
        followers.insert(next[edge] = target << trail_choice_bits | index);
      left.insert(edge++);
    }
  std::multiset<Trail> trails;
  const auto follow = [&](EdgeId edge) {
    Trail trail;
    for (; left.erase(edge) != 0; edge = next.contains(edge) ? next[edge] : edge) trail.push_back(edge);
    trail.push_back(targets[trail.back() >> trail_choice_bits][trail.back() % (1 << trail_choice_bits)]);
    trails.insert(trail);
  };
  for (const EdgeId edge : std::set(left))
    if (!followers.contains(edge)) follow(edge);
  while (!left.empty()) follow(*left.begin());
  return trails;
}

Graph block_of(const Targets& targets, engine::Workspace& work) {
  Graph graph{{{targets.size(), work.rank, work.ranks}, {0, targets.size()}}};
  graph.choice_bits = trail_choice_bits;
  auto table = engine::EdgeTable::create(work.budget(), graph.slots(), work.ranks > 1);
  EXPECT_TRUE(table->reserve(graph.slots() << trail_choice_bits, ~std::uint64_t{0}));
  for (std::size_t slot = 0, edge = 0; slot < graph.slots(); table->first(++slot) = edge)
    for (std::uint32_t choice = 0; const Node target : targets[graph.node(slot)]) {
      const Arc arc{target, word_of_edge(graph.edge_id(graph.node(slot), choice)), choice};
      table->set(edge++, graph.owner(target), target % graph.size(), arc.label());
      ++choice;
    }
  graph.out = {std::move(table), graph};
  graph.in = graph.out.reversed(work);
  return graph;
}

std::multiset<Trail> trails_on(int ranks, unsigned threads, const Targets& targets) {
  std::multiset<Trail> all;
  std::mutex mutex;
  engine::simulate_ranks(ranks, 1, [&](engine::Exchange& exchange) {
    engine::Workspace work(exchange,
                           {.threads = threads, .memory = 256 << 20, .memory_covers_process = false});
    Graph graph = block_of(targets, work);
    split_into_trails(work, graph, [&](const Trails& trails) {
      const std::scoped_lock lock(mutex);
      for (std::size_t place = 0; const Trails::End& end : trails.ends) {
        Trail trail;
        for (; place < end.place; ++place) {
          const TrailEdge edge = trails.edges[place];
          trail.push_back(edge.word == word_of_edge(edge.id) ? edge.id : ~EdgeId{0});
        }
        trail.push_back(end.node);
        all.insert(trail);
      }
    });
  });
  return all;
}

void expect_trails_by_definition(const Targets& targets) {
  const std::multiset<Trail> expected = trails_by_definition(targets);
  for (const auto& [ranks, threads] : {std::pair(1, 1U), {1, 3U}, {2, 2U}, {7, 1U}})
    EXPECT_TRUE(trails_on(ranks, threads, targets) == expected) << ranks << " ranks of " << threads;
}

/// Gives each node one more edge, which stays within its group of so many nodes.
void add_permutation(Targets& targets, std::size_t group, std::mt19937_64& random) {
  std::vector<Node> images(targets.size());
  std::iota(images.begin(), images.end(), 0);
  for (std::size_t first = 0; first < images.size(); first += group)
    std::ranges::shuffle(std::span(images).subspan(first, std::min(group, images.size() - first)), random);
  for (Node node = 0; node < targets.size(); ++node) targets[node].push_back(images[node]);
}

TEST(Trails, AreCircuitsOfAllLengthsWhereDegreesAreEqual) {
  for (const std::size_t group : {1, 30, 700, 20'000}) {
    std::mt19937_64 random(group);
    Targets targets(20'000);
    add_permutation(targets, group, random);
    add_permutation(targets, group, random);
    expect_trails_by_definition(targets);
  }
}

TEST(Trails, AreLongWhereFewDegreesDiffer) {
  std::mt19937_64 random(1);
  Targets targets(30'000);
  add_permutation(targets, targets.size(), random);
  for (int cut = 0; cut < 12; ++cut) targets[random() % targets.size()].clear();
  expect_trails_by_definition(targets);
}

TEST(Trails, ComeInSeveralPortionsFromARandomGraph) {
  std::mt19937_64 random(2);
  Targets targets(40'000);
  for (std::vector<Node>& own : targets)
    for (std::uint64_t degree = random() % 9; degree > 0; --degree) own.push_back(random() % targets.size());
  expect_trails_by_definition(targets);
}

TEST(Trails, AreNoneWithoutEdges) { EXPECT_TRUE(trails_on(3, 2, Targets(2)).empty()); }

}  // namespace
}  // namespace trawl::testgen
