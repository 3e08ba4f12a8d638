#include <fmt/core.h>

#include <cstring>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "engine/passes/state_space.hpp"
#include "jobs/common/search_run.hpp"
#include "jobs/suite/observation.hpp"
#include "jobs/suite/ranks.hpp"
#include "jobs/testgen/graph.hpp"
#include "model/lts/set_model.hpp"

namespace trawl::testgen {
namespace {

using engine::StateId;

/// Numbers the lists of events that edges carry. While the edges travel, each rank has numbers of its own,
/// which leave the rank as their remainder.
class WordTable {
 public:
  explicit WordTable(Job& job) : job_(job), caches_(job.threads()) {}

  std::uint32_t number_of(unsigned worker, const Successors& buffer, const Edge& edge) {
    if (edge.events_size == 0) return 0;
    engine::Bytes packed;
    for (const Event& event : buffer.events(edge))
      engine::Packer(packed).put_bytes(iolts::as_state(event.label));
    const auto [cached, is_new] = caches_[worker].try_emplace(std::string(iolts::as_text(packed)));
    if (is_new) {
      const std::lock_guard lock(mutex_);
      const auto number = static_cast<std::uint32_t>((own_.size() + 1) * job_.ranks + job_.rank);
      cached->second = own_.try_emplace(cached->first, number).first->second;
    }
    return cached->second;
  }

  /// Collective. Gives the graph its alphabet, and its words by those numbers.
  void share(Graph& graph) {
    caches_.clear();
    engine::Bytes mine;
    for (const auto& [word, number] : std::exchange(own_, {})) {
      engine::Packer(mine).put(number);
      engine::Packer(mine).put_bytes(iolts::as_state(word));
    }
    const std::vector<engine::Bytes> messages = job_.exchange.all_gather(mine);
    const auto for_each_event = [&](const std::function<void(std::uint32_t, std::string_view)>& visit) {
      for (const engine::Bytes& message : messages)
        for (engine::Unpacker in(message); !in.done();) {
          const auto number = in.get<std::uint32_t>();
          for (engine::Unpacker word(in.get_bytes()); !word.done();)
            visit(number, iolts::as_text(word.get_bytes()));
        }
    };
    std::vector<std::string> symbols;
    for_each_event([&](std::uint32_t, std::string_view symbol) { symbols.emplace_back(symbol); });
    graph.alphabet = Alphabet(std::move(symbols));
    graph.words.resize(1);
    for_each_event([&](std::uint32_t number, std::string_view symbol) {
      if (number >= graph.words.size()) graph.words.resize(number + 1);
      graph.alphabet.append(graph.words[number], graph.alphabet.letter_of(symbol));
    });
  }

 private:
  Job& job_;
  std::vector<std::unordered_map<std::string, std::uint32_t>> caches_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::uint32_t> own_;
};

struct RankedState {
  std::string key;           ///< depth, then bytes
  std::uint64_t origin = 0;  ///< id * ranks + rank

  void pack(engine::Packer out) const {
    out.put_bytes(iolts::as_state(key));
    out.put(origin);
  }
  void unpack(engine::Unpacker& in) {
    key = iolts::as_text(in.get_bytes());
    origin = in.get<std::uint64_t>();
  }
};

template <class Item>
std::vector<Item> joined(std::vector<std::vector<Item>>& parts) {
  std::vector<Item> all = std::move(parts.front());
  for (std::vector<Item>& part : parts) {
    all.insert(all.end(), part.begin(), part.end());
    part = {};
  }
  return all;
}

/// Turns the engine's states into a Graph.
class GraphBuilder {
 public:
  GraphBuilder(Job& job, const Model& model, engine::StateSpace& space, Graph& graph)
      : job_(job), model_(model), space_(space), graph_(graph), nodes_(space.size()), words_(job) {}

  /// Sorts some levels at a time: a narrow one is not worth a round of messages.
  void number_states() {
    constexpr std::uint64_t states_per_sort = 1 << 16;
    std::vector<std::uint64_t>& starts = graph_.level_starts;
    starts.assign(1, 0);
    for (std::uint64_t depth = 0; depth < space_.levels(); ++depth) starts.push_back(space_.level(depth).end);
    job_.exchange.all_reduce(starts, engine::Reduce::sum);

    for (std::uint64_t depth = 0; job_.go_on(depth < space_.levels());) {
      const Node first = starts[depth];
      std::vector<RankedState> states;
      for (; depth < space_.levels() && starts[depth] - first < states_per_sort; ++depth)
        for (StateId id = space_.level(depth).begin; id < space_.level(depth).end; ++id) {
          RankedState& state = states.emplace_back(RankedState{{}, id * job_.ranks + job_.rank});
          append_sortable(state.key, depth, 4);
          state.key += iolts::as_text(space_.state(id));
        }
      job_.sort_across(
          states, [](const RankedState& state) { return std::string_view(state.key); },
          [](std::vector<RankedState>& own) {
            std::sort(own.begin(), own.end(),
                      [](const RankedState& a, const RankedState& b) { return a.key < b.key; });
          });
      std::vector<Link> numbered;
      Node node = first + job_.sum_before(states.size());
      for (const RankedState& state : states) numbered.push_back({state.origin, {node++}});
      for (const Link& entry : route(std::move(numbered))) nodes_[entry.node / job_.ranks] = entry.arc.other;
    }
  }

  /// Returns the edges that have arrived here, by their sources.
  std::vector<Link> follow_edges(std::uint64_t expected) {
    std::vector<std::vector<Link>> edges(space_.threads()), failures(space_.threads());
    edges.front().reserve(expected);
    std::vector<std::uint8_t> has_edge(space_.size());  // a state's edges all depart on one thread
    const engine::Pass pass{
        .payload_size = sizeof(Link),
        .depart =
            [&](unsigned worker, const engine::Departure& departure, std::byte* payload) {
              const Link link{
                  nodes_[departure.source],
                  {no_node, words_.number_of(worker, departure.buffer, departure.edge), departure.choice}};
              std::memcpy(payload, &link, sizeof link);
              has_edge[departure.source] = 1;
              std::vector<Link>& own = failures[worker];
              if ((departure.edge.flags & edge_flag::assertion) != 0 &&
                  (own.empty() || own.back().node != link.node))
                own.push_back(link);
              return true;
            },
        .arrive =
            [&](unsigned worker, StateId target, const std::byte* payload) {
              Link& link = edges[worker].emplace_back();
              std::memcpy(&link, payload, sizeof link);
              link.arc.other = nodes_[target];
            }};
    if (const engine::Stop stop = space_.pass(space_.all(), pass); stop != engine::Stop::none)
      throw Stopped{stop};
    words_.share(graph_);
    graph_.failures = route(joined(failures));

    std::vector<Link> ends;
    Successors successors;
    for (StateId id = 0; id < space_.size(); ++id) {
      if (has_edge[id] != 0) continue;
      successors.clear();
      const Expansion expansion = space_.stepper(0).expand(space_.state(id), successors);
      if (expansion == Expansion::proper_end || expansion == Expansion::deadlock)
        ends.push_back({nodes_[id]});
    }
    for (const Link& end : route(std::move(ends))) graph_.ends.push_back(end.node);
    return joined(edges);
  }

  void find_initial_choices() {
    Successors starts;
    space_.stepper(0).initial_states(starts);
    std::vector<Link> found;
    for (std::uint32_t choice = 0; choice < starts.size(); ++choice)
      if (const Edge& edge = starts.edges()[choice]; edge.has_target())
        if (const auto id = space_.find(starts.target(edge)))
          found.push_back({nodes_[*id], {.choice = choice}});
    graph_.initial_choices.assign(graph_.slots_below(graph_.level_starts[graph_.levels() == 0 ? 0 : 1]),
                                  UINT32_MAX);
    for (const Link& start : route(std::move(found))) {
      std::uint32_t& least = graph_.initial_choices[graph_.slot(start.node)];
      least = std::min(least, start.arc.choice);
    }
  }

  /// Coverage tells which statements a state's edges execute, and the Describer which of the edges does.
  void find_executions() {
    const std::vector<CoveredStatement> statements = model_.statements();
    using First = std::pair<Node, StateId>;
    std::vector firsts(space_.threads(), std::vector(statements.size(), First{no_node, 0}));
    space_.for_each(space_.all(), [&](unsigned worker, engine::IdRange piece) {
      Stepper& stepper = space_.stepper(worker);
      Successors successors;
      std::ranges::fill(stepper.coverage(), 0);
      for (StateId id = piece.begin; id < piece.end; ++id) {
        successors.clear();
        stepper.expand(space_.state(id), successors);
        const std::span<std::uint8_t> executed = stepper.coverage();
        const std::string_view flags = iolts::as_text(std::as_bytes(executed));
        for (std::size_t i = 0; (i = flags.find_first_not_of('\0', i)) != std::string_view::npos;
             executed[i] = 0)
          firsts[worker][i] = std::min(firsts[worker][i], First{nodes_[id], id});
      }
    });
    std::vector<Node> least(statements.size());
    for (std::size_t i = 0; i < statements.size(); ++i) {
      for (const std::vector<First>& own : firsts) firsts.front()[i] = std::min(firsts.front()[i], own[i]);
      least[i] = firsts.front()[i].first;
    }
    job_.exchange.all_reduce(least, engine::Reduce::least);

    const auto describer = model_.describer();
    Successors successors;
    for (std::size_t i = 0; i < statements.size(); ++i) {
      if (least[i] == no_node || least[i] != firsts.front()[i].first) continue;
      const State state = space_.state(firsts.front()[i].second);
      successors.clear();
      space_.stepper(0).expand(state, successors);
      const auto is_it = [&](const Statement& part) {
        return part.place == statements[i].place && part.text == statements[i].text;
      };
      for (std::uint32_t choice = 0; choice < successors.size(); ++choice)
        if (successors.edges()[choice].has_target() &&
            std::ranges::any_of(describer->step(state, choice).executed(), is_it)) {
          graph_.executions.push_back({i, {least[i], {.choice = choice}}});
          break;
        }
    }
  }

 private:
  std::vector<Link> route(std::vector<Link> links) {
    return job_.route(std::move(links), [&](const Link& link) { return link.node % job_.ranks; });
  }

  Job& job_;
  const Model& model_;
  engine::StateSpace& space_;
  Graph& graph_;
  std::vector<Node> nodes_;  ///< by StateId
  WordTable words_;
};

}  // namespace

void require_complete(Job& job, const Model& model, const engine::SearchResult& found) {
  using Remark = iolts::SetModel::Remark;
  const auto remark = [&](Remark kind) {
    const auto* const sets = dynamic_cast<const iolts::SetModel*>(&model);
    return suite::least_text(job.exchange, sets != nullptr ? sets->remark(kind) : "");
  };
  if (found.findings[engine::Fault::assertion] || found.findings[engine::Fault::error])
    throw ModelFails{remark(Remark::failure)};
  if (found.stop != engine::Stop::none) throw Stopped{found.stop, remark(Remark::gave_up)};
}

Graph explore_graph(Job& job, const Model& model, const GraphRequest& request) {
  using engine::Reaction;
  Graph graph{job.rank, job.ranks};
  std::vector<Link> links;
  {
    SearchRun run(job.session, model, "graph");
    engine::SearchOptions& options = run.options();
    options.scout = false;
    suite::leave_memory_for_sets(options);
    options.reactions[engine::Fault::deadlock] = Reaction::ignore;
    options.reactions[engine::Fault::assertion] =
        request.refuse_assertions ? Reaction::stop : Reaction::ignore;
    options.reactions[engine::Fault::error] = request.refuse_errors ? Reaction::stop : Reaction::ignore;
    engine::StateSpace space(model, job.exchange, options);
    const engine::SearchResult found = space.explore();
    job.session.result().searches.push_back(run.finish(found));
    require_complete(job, model, found);

    job.progress(fmt::format("collecting {}", show_count(found.transitions, "edge")));
    const std::uint64_t own_edges = found.transitions / job.ranks;
    job.check(space.size() * 3 * sizeof(Node) + own_edges * 3 * sizeof(Link));
    GraphBuilder builder(job, model, space, graph);
    builder.number_states();
    builder.find_initial_choices();
    if (request.statements) builder.find_executions();
    links = builder.follow_edges(own_edges);
  }

  graph.edges = job.sum(links.size());
  graph.out = Adjacency(job, std::exchange(links, {}), graph.slots(), Adjacency::Order::by_choice);
  links.reserve(graph.out.size());
  for (std::size_t slot = 0; slot < graph.slots(); ++slot)
    for (const Arc& arc : graph.out[slot])
      links.push_back({arc.other, {graph.node(slot), arc.word, arc.choice}});
  graph.in = Adjacency(job, std::move(links), graph.slots(), Adjacency::Order::by_other_end);
  return graph;
}

}  // namespace trawl::testgen
