#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "trawl/model.hpp"

namespace trawl::testing {

/// For models that are only searched, and never shown.
class BlankDescriber final : public Describer {
 public:
  StepStory step(StateView /*source*/, std::uint32_t /*choice*/) override { return {}; }
  std::vector<Variable> variables(StateView /*state*/) override { return {}; }
};

/// A model made of two functions.
class FunctionModel : public Model {
 public:
  using Expand = std::function<Expansion(StateView, Successors&)>;

  FunctionModel(State initial, Expand expand, ModelTraits traits = {})
      : initial_(std::move(initial)), expand_(std::move(expand)), traits_(traits) {}

  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Steps>(*this); }
  [[nodiscard]] std::unique_ptr<Describer> describer() const override {
    return std::make_unique<BlankDescriber>();
  }
  [[nodiscard]] ModelTraits traits() const override { return traits_; }

 private:
  struct Steps final : Stepper {
    explicit Steps(const FunctionModel& of) : model(of) {}
    void initial_states(Successors& out) override { out.add(model.initial_); }
    Expansion expand(StateView state, Successors& out) override { return model.expand_(state, out); }
    const FunctionModel& model;
  };

  State initial_;
  Expand expand_;
  ModelTraits traits_;
};

/// `digits` counters, each of which steps through `base` values and round: base^digits states, each with
/// `digits` edges. A state is the counters, `spacing` bytes apart.
inline FunctionModel torus_model(std::size_t digits, unsigned base, std::size_t spacing = 1) {
  return {State(digits * spacing), [=](StateView state, Successors& out) {
            for (std::size_t at = 0; at < state.size(); at += spacing) {
              std::byte& digit = out.bytes_of(out.add(state))[at];
              digit = static_cast<std::byte>((static_cast<unsigned>(digit) + 1) % base);
            }
            return Expansion::complete;
          }};
}

struct Graph {
  struct Arc {
    std::uint32_t to = 0;
    std::uint16_t flags = 0;
    std::uint64_t marks = 0;
  };
  struct Node {
    std::vector<Arc> arcs;
    /// If it is above 0 and below the number of arcs, expand() gives only this many.
    std::size_t ample = 0;
    Expansion without_arcs = Expansion::proper_end;
  };
  std::vector<Arc> initial;
  std::vector<Node> nodes;
  /// States have 0 to 300 bytes instead of 4.
  bool varying_sizes = false;
  std::uint64_t acceptance = 0;
  std::uint64_t requests = 0;
  /// If it is not zero, the model may put steps off.
  std::uint64_t ample_mark = 0;
};

/// A Graph as a Model. Coverage has an entry per node, which is set when it is expanded.
class GraphModel final : public Model {
 public:
  explicit GraphModel(Graph graph) : graph_(std::move(graph)) {
    for (std::uint32_t node = 0; node < graph_.nodes.size(); ++node) {
      State state(graph_.varying_sizes ? (node == 0 ? 0 : 4 + node * node % 297) : 4, std::byte(node % 3));
      if (!state.empty()) std::memcpy(state.data() + state.size() - 4, &node, 4);
      states_.push_back(std::move(state));
    }
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const State& state_of(std::uint32_t node) const { return states_[node]; }
  [[nodiscard]] static std::uint32_t node_of(StateView state) {
    std::uint32_t node = 0;
    if (!state.empty()) std::memcpy(&node, state.data() + state.size() - 4, 4);
    return node;
  }

  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Steps>(*this); }
  [[nodiscard]] std::unique_ptr<Describer> describer() const override {
    return std::make_unique<BlankDescriber>();
  }
  [[nodiscard]] ModelTraits traits() const override {
    ModelTraits traits{.acceptance = graph_.acceptance,
                       .requests = graph_.requests,
                       .ample_mark = graph_.ample_mark,
                       .may_put_off = graph_.ample_mark != 0};
    for (const Graph::Node& node : graph_.nodes)
      traits.expands_partially |= ample_of(node) < node.arcs.size();
    return traits;
  }

 private:
  static std::size_t ample_of(const Graph::Node& node) {
    return node.ample == 0 ? node.arcs.size() : std::min(node.ample, node.arcs.size());
  }

  struct Steps final : Stepper {
    explicit Steps(const GraphModel& of) : model(of), expanded(of.states_.size()) {}

    void write(std::span<const Graph::Arc> arcs, Successors& out) const {
      for (const Graph::Arc& arc : arcs) {
        Edge& edge = out.add((arc.flags & edge_flag::no_target) != 0 ? StateView() : model.states_[arc.to]);
        edge.flags = arc.flags;
        edge.marks = arc.marks;
      }
    }
    void initial_states(Successors& out) override { write(model.graph_.initial, out); }
    Expansion expand(StateView state, Successors& out) override {
      const Graph::Node& node = model.graph_.nodes[node_of(state)];
      expanded[node_of(state)] = 1;
      write(std::span(node.arcs).first(ample_of(node)), out);
      if (node.arcs.empty()) return node.without_arcs;
      return ample_of(node) < node.arcs.size() ? Expansion::partial : Expansion::complete;
    }
    void expand_rest(StateView state, Successors& out) override {
      const Graph::Node& node = model.graph_.nodes[node_of(state)];
      write(std::span(node.arcs).subspan(ample_of(node)), out);
    }
    std::span<std::uint8_t> coverage() override { return expanded; }
    using Stepper::write;

    const GraphModel& model;
    std::vector<std::uint8_t> expanded;
  };

  Graph graph_;
  std::vector<State> states_;
};

/// The seed also picks the kind of graph: wide or deep or both by turns, with or without faults, partial
/// expansions, states of varying size, and nodes with more arcs than a buffer holds.
inline Graph random_graph(std::uint64_t seed, std::uint32_t most_nodes) {
  std::mt19937_64 random(seed);
  const auto below = [&](std::uint64_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  const std::uint32_t size = 1 + below(most_nodes);
  const bool faulty = below(3) != 0;
  const bool partial = below(3) == 0;
  const std::uint32_t wide_below = below(3) * size / 2;
  const auto arc_from = [&](std::uint32_t node) {
    Graph::Arc arc{.to = std::min(size - 1, node + 1 + below(3))};
    if (node < wide_below) {
      arc.to = below(std::min(size, wide_below + 2));
    } else if (below(8) == 0) {
      arc.to = below(node + 1);
    }
    for (const std::uint16_t flag : {edge_flag::assertion, edge_flag::error, edge_flag::violation}) {
      if (faulty && below(2 * size + 8) == 0) arc.flags |= flag;
    }
    return arc;
  };

  Graph graph{.nodes = std::vector<Graph::Node>(size), .varying_sizes = below(2) == 0};
  for (std::uint32_t left = below(8) == 0 ? 1 + below(400) : 1; left > 0; --left)
    graph.initial.push_back(arc_from(0));
  graph.initial.front().to = 0;
  for (std::uint32_t index = 0; index < size; ++index) {
    Graph::Node& node = graph.nodes[index];
    const std::uint32_t degree = below(size / 2 + 4) == 0 ? below(2) * 700 : 2 + below(3);
    for (std::uint32_t i = 0; i < degree; ++i) node.arcs.push_back(arc_from(index));
    if (partial && below(3) != 0) node.ample = 1 + below(degree / 2 + 1);
    if (faulty) node.without_arcs = Expansion::deadlock;
  }
  return graph;
}

}  // namespace trawl::testing
