#include "jobs/testgen/graph.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "jobs/common/search_run.hpp"
#include "jobs/suite/observation.hpp"
#include "jobs/testgen/saved_generation.hpp"
#include "model/lts/set_model.hpp"

namespace trawl::testgen {
namespace {

using engine::StateId;

/// Adds to a Graph what only the states can tell.
class StateFacts {
 public:
  StateFacts(Context& context, engine::StateSpace& space, const engine::Numbering& numbering, Graph& graph)
      : exchange_(context.exchange), space_(space), numbers_(numbering.numbers), graph_(graph) {}

  void find_ends() {
    std::vector<Node> ends;
    for (const StateId id : std::exchange(graph_.without_edges, {})) {
      successors_.clear();
      const Expansion expansion = space_.stepper(0).expand(space_.state(id), successors_);
      if (expansion == Expansion::proper_end || expansion == Expansion::deadlock)
        ends.push_back(numbers_[id]);
    }
    graph_.ends = engine::route(exchange_, std::move(ends), graph_.by_owner());
  }

  void find_initial_choices() {
    successors_.clear();
    space_.stepper(0).initial_states(successors_);
    std::vector<Link> found;
    for (std::uint32_t choice = 0; choice < successors_.size(); ++choice)
      if (const Edge& edge = successors_.edges()[choice]; edge.has_target())
        if (const auto id = space_.find(successors_.target(edge)))
          found.push_back({numbers_[*id], {.choice = choice}});
    graph_.initial_choices.assign(graph_.slots_below(graph_.level_starts[graph_.levels() == 0 ? 0 : 1]),
                                  UINT32_MAX);
    for (const Link& start : engine::route(exchange_, std::move(found),
                                           [&](const Link& link) { return graph_.owner(link.node); })) {
      std::uint32_t& least = graph_.initial_choices[graph_.slot(start.node)];
      least = std::min(least, start.arc.choice);
    }
  }

  /// Coverage tells which statements a state's edges execute, and the Describer which of the edges does.
  void find_executions(const Model& model) {
    const std::vector<CoveredStatement> statements = model.statements();
    const std::vector<First> firsts = first_executions(statements.size());
    std::vector<Node> least;
    for (const First& first : firsts) least.push_back(first.first);
    exchange_.all_reduce(least, engine::Reduce::least);

    const auto describer = model.describer();
    for (std::size_t i = 0; i < statements.size(); ++i) {
      if (least[i] == no_node || least[i] != firsts[i].first) continue;
      const State state = space_.state(firsts[i].second);
      successors_.clear();
      space_.stepper(0).expand(state, successors_);
      const auto is_it = [&](const Statement& part) {
        return part.place == statements[i].place && part.text == statements[i].text;
      };
      for (std::uint32_t choice = 0; choice < successors_.size(); ++choice)
        if (successors_.edges()[choice].has_target() &&
            std::ranges::any_of(describer->step(state, choice).executed(), is_it)) {
          graph_.executions.push_back({i, {least[i], {.choice = choice}}});
          break;
        }
    }
  }

 private:
  using First = std::pair<Node, StateId>;

  /// By statement, the least of this rank's states that executes it.
  std::vector<First> first_executions(std::size_t statements) {
    std::vector firsts(space_.threads(), std::vector(statements, First{no_node, 0}));
    std::vector<Successors> buffers(space_.threads());
    for (unsigned worker = 0; worker < space_.threads(); ++worker)
      std::ranges::fill(space_.stepper(worker).coverage(), 0);
    space_.for_each_state(space_.all(), [&](unsigned worker, StateId id, StateView state) {
      Stepper& stepper = space_.stepper(worker);
      buffers[worker].clear();
      stepper.expand(state, buffers[worker]);
      const std::span<std::uint8_t> executed = stepper.coverage();
      const std::string_view flags = iolts::as_text(std::as_bytes(executed));
      for (std::size_t i = 0; (i = flags.find_first_not_of('\0', i)) != std::string_view::npos;
           executed[i] = 0)
        firsts[worker][i] = std::min(firsts[worker][i], First{numbers_[id], id});
    });
    for (const std::vector<First>& own : firsts)
      for (std::size_t i = 0; i < statements; ++i) firsts.front()[i] = std::min(firsts.front()[i], own[i]);
    return std::move(firsts.front());
  }

  engine::Exchange& exchange_;
  engine::StateSpace& space_;
  const engine::SideArray<Node>& numbers_;
  Graph& graph_;
  Successors successors_;
};

/// Collective.
void find_choice_bits(Context& context, Graph& graph) {
  std::uint64_t choices = 0;
  for (std::size_t slot = 0; slot < graph.slots(); ++slot)
    if (graph.out.degree(slot) != 0) choices |= graph.out.arc(graph.out.first(slot + 1) - 1).choice;
  graph.choice_bits =
      static_cast<unsigned>(std::bit_width(context.exchange.reduce(choices, engine::Reduce::bit_or)));
  if (std::bit_width(graph.nodes()) + graph.choice_bits > 63)
    throw InputError("the states times the successors of one state are more than 2^63");
}

}  // namespace

void Graph::spell(const std::vector<engine::Word>& spoken) {
  std::vector<std::string> symbols;
  for (const engine::Word& word : spoken) symbols.insert(symbols.end(), word.begin(), word.end());
  alphabet = Alphabet(std::move(symbols));
  traces.clear();
  for (const engine::Word& word : spoken) {
    std::string& trace = traces.emplace_back();
    for (const std::string& symbol : word) alphabet.append(trace, alphabet.letter_of(symbol));
  }
}

void require_complete(Context& context, const Model& model, const engine::SearchResult& found) {
  using Remark = iolts::SetModel::Remark;
  const auto remark = [&](Remark kind) {
    const auto* const sets = dynamic_cast<const iolts::SetModel*>(&model);
    return engine::least_text(context.exchange, sets != nullptr ? sets->remark(kind) : "");
  };
  if (found.findings[engine::Fault::assertion] || found.findings[engine::Fault::error])
    throw ModelFails{remark(Remark::failure)};
  if (found.stop != engine::Stop::none) throw SearchGaveUp{{found.stop}, remark(Remark::gave_up)};
}

Graph explore_graph(Context& context, const Model& model, const GraphRequest& request) {
  using engine::Reaction;
  const engine::LabelledModel labelled({std::shared_ptr<void>(), &model});
  SearchRun run(context.session, labelled, "graph");
  engine::SearchOptions& options = run.options();
  options.scout = false;
  suite::leave_memory_for_sets(options);
  options.reactions[engine::Fault::deadlock] = Reaction::ignore;
  options.reactions[engine::Fault::assertion] = request.refuse_assertions ? Reaction::stop : Reaction::ignore;
  options.reactions[engine::Fault::error] = request.refuse_errors ? Reaction::stop : Reaction::ignore;
  if (request.is_saved) options.checkpoint = context.saved.search(SavedGeneration::main_search);
  engine::StateSpace space(labelled, context.exchange, options);
  const engine::SearchResult found = space.explore();
  if (found.complete) space.save();
  context.session.result().searches.push_back(run.finish(found));
  require_complete(context, model, found);

  context.progress(fmt::format("numbering {}", show_count(found.transitions, "edge")));
  engine::HeapCharge states(context.work.budget());
  context.work.require_memory(states.raise_to(space.budget().used()));
  const engine::Numbering numbering = engine::number_states(context.work, space);
  Graph graph{engine::record_graph(context.work, space, labelled, numbering, found.transitions)};
  StateFacts facts(context, space, numbering, graph);
  facts.find_ends();
  facts.find_initial_choices();
  if (request.statements) facts.find_executions(model);
  graph.spell(std::exchange(graph.words, {}));
  find_choice_bits(context, graph);
  return graph;
}

engine::SideArray<Arc> ways_to(Context& context, const Graph& graph, std::vector<Node> targets) {
  engine::SideArray<Arc> ways = context.work.array<Arc>(graph.slots());
  std::ranges::fill(ways.values(), Arc());
  // The layer of the search in which each node is found, from 1.
  const auto layers = context.work.array<std::uint64_t>(graph.slots());
  for (const Node target : targets) layers[graph.slot(target)] = 1;
  for (std::uint64_t layer = 2; context.work.go_on(!targets.empty()); ++layer) {
    const std::vector<Node> last = std::exchange(targets, {});
    engine::route_each<Link>(
        context.exchange, last.size(),
        [&](std::size_t i, engine::Outbox<Link>& outbox) {
          for (const Arc arc : graph.in[graph.slot(last[i])])
            outbox.send(graph.owner(arc.other), {arc.other, {last[i], arc.word, arc.choice}});
        },
        [&](const Link& offer) {
          const std::size_t slot = graph.slot(offer.node);
          if (layers[slot] == 0) targets.push_back(offer.node);
          if (layers[slot] == 0 || (layers[slot] == layer && offer.arc.choice < ways[slot].choice)) {
            layers[slot] = layer;
            ways[slot] = offer.arc;
          }
        });
  }
  return ways;
}

}  // namespace trawl::testgen
