#include "jobs/testgen/listing.hpp"

#include <fmt/core.h>
#include <gmpxx.h>

#include <map>
#include <random>
#include <set>
#include <unordered_map>
#include <utility>

#include "report/console.hpp"

namespace trawl::testgen {
namespace {

void put_number(engine::Packer out, const mpz_class& number) {
  out.put_bytes(std::as_bytes(std::span(mpz_limbs_read(number.get_mpz_t()), mpz_size(number.get_mpz_t()))));
}

mpz_class get_number(engine::Unpacker& in) {
  const engine::ByteView limbs = in.get_bytes();
  mpz_class number;
  mpz_import(number.get_mpz_t(), limbs.size() / sizeof(mp_limb_t), -1, sizeof(mp_limb_t), 0, 0, limbs.data());
  return number;
}

/// An arc, and the traces that start with it.
struct CountedArc {
  Arc arc;
  mpz_class traces;

  void pack(engine::Packer out) const {
    out.put(arc);
    put_number(out, traces);
  }
  void unpack(engine::Unpacker& in) {
    arc = in.get<Arc>();
    traces = get_number(in);
  }
};

/// A node's arcs that lead to an end.
struct Branching {
  std::vector<CountedArc> arcs;

  void pack(engine::Packer out) const {
    out.put(arcs.size());
    for (const CountedArc& arc : arcs) arc.pack(out);
  }
  void unpack(engine::Unpacker& in) {
    arcs.resize(in.get<std::size_t>());
    for (CountedArc& arc : arcs) arc.unpack(in);
  }
};

/// The numbers of the sample, sorted, by Floyd's algorithm. It draws bits itself, so that a seed means the
/// same with every version of GMP.
std::set<mpz_class> draw(const mpz_class& total, Sample sample) {
  std::mt19937_64 random(sample.seed);
  const auto at_most = [&](const mpz_class& largest) {
    const std::size_t bits = mpz_sizeinbase(largest.get_mpz_t(), 2);
    for (mpz_class number;; number = 0) {
      for (std::size_t drawn = 0; drawn < bits; drawn += 64) number = (number << 64) + random();
      mpz_fdiv_r_2exp(number.get_mpz_t(), number.get_mpz_t(), bits);
      if (number <= largest) return number;
    }
  };
  std::set<mpz_class> numbers;
  for (mpz_class largest = total < sample.size ? mpz_class(0) : total - sample.size; largest < total;
       ++largest)
    if (!numbers.insert(at_most(largest)).second) numbers.insert(largest);
  return numbers;
}

std::string shown_trace(const Alphabet& alphabet, std::string_view trace) {
  constexpr std::size_t most_steps = 12;
  const std::size_t length = alphabet.length(trace);
  std::string text;
  for (std::size_t step = 0; step < std::min(length, most_steps); ++step)
    text += (step == 0 ? "" : ", ") + printable(alphabet.symbol(alphabet.at(trace, step)).display());
  return length > most_steps ? fmt::format("{} and {} more", text, length - most_steps) : text;
}

}  // namespace

struct Listing::Counts {
  std::vector<mpz_class> by_arc;
  mpz_class total;
  /// The numbers of the traces that find_traces() is to find.
  std::vector<mpz_class> wanted;
};

Listing::Listing(Job& job, const Model& model, Cycles cycles, std::optional<std::uint64_t> depth)
    : job_(job), graph_(explore_graph(job, model, {})), counts_(std::make_unique<Counts>()) {
  const std::vector<std::uint32_t> uncounted = count_backwards(cycles);
  if (job.exchange.any(job.rank == 0 && uncounted.front() != 0)) refuse_cycle(uncounted);
  if (depth) is_cut_ = find_cut(*depth);
  graph_.in = {};

  engine::Bytes total;
  if (job.rank == 0) {
    for (std::size_t number = 0; number < graph_.out[0].size(); ++number) {
      if (const Arc& arc = graph_.out.arc(number); is_end(arc)) {
        empty_trace_ = {.goals = goals_of(arc)};
        counts_->by_arc[number] = 0;
      }
      counts_->total += counts_->by_arc[number];
    }
    put_number(engine::Packer(total), counts_->total);
  }
  job.exchange.broadcast(total, 0);
  engine::Unpacker in(total);
  counts_->total = get_number(in);
}

Listing::~Listing() = default;

std::string Listing::count() const { return counts_->total.get_str(); }

std::optional<std::uint64_t> Listing::small_count() const {
  return counts_->total.fits_ulong_p() ? std::optional(counts_->total.get_ui()) : std::nullopt;
}

bool Listing::find_cut(std::uint64_t depth) const {
  // A node's level is the length of its traces. Where they may stop, it has an arc that says so.
  bool mine = false;
  if (depth < graph_.levels())
    for (std::size_t slot = graph_.slots_below(graph_.level_starts[depth]);
         slot < graph_.slots_below(graph_.level_starts[depth + 1]); ++slot)
      mine = mine || (graph_.out[slot].empty() && (depth == 0 || !is_end(graph_.in[slot].front())));
  return job_.exchange.any(mine);
}

bool Listing::is_end(const Arc& arc) const {
  // Such symbols come first, and start with NUL and their kind.
  const std::string& symbol = graph_.alphabet.bytes(graph_.alphabet.at(graph_.words[arc.word], 0));
  return symbol[0] == '\0' && symbol[1] == static_cast<char>(iolts::Symbol::Kind::end);
}

std::vector<Goal> Listing::goals_of(const Arc& end) const {
  std::vector<Goal> goals;
  std::string_view detail = graph_.alphabet.symbol(graph_.alphabet.at(graph_.words[end.word], 0)).detail;
  while (!detail.empty()) goals.push_back(iolts::take_number(detail));
  return goals;
}

/// A node is counted when all its arcs are. Returns, by slot, how many arcs never were: they lead to a cycle.
std::vector<std::uint32_t> Listing::count_backwards(Cycles cycles) {
  job_.progress("counting the traces");
  job_.check(graph_.out.size() * (sizeof(mpz_class) + 32));
  std::vector<mpz_class>& by_arc = counts_->by_arc;
  by_arc.resize(graph_.out.size());
  std::vector<std::uint32_t> uncounted(graph_.slots());
  std::vector<Node> before_end;
  for (std::size_t slot = 0; slot < graph_.slots(); ++slot) {
    uncounted[slot] = static_cast<std::uint32_t>(graph_.out[slot].size());
    if (uncounted[slot] != 0 && is_end(graph_.out[slot].front())) before_end.push_back(graph_.node(slot));
  }
  if (cycles == Cycles::refused_before_an_end) {
    const std::vector<Arc> ways = ways_to(job_, graph_, before_end);
    for (std::size_t slot = 0; slot < graph_.slots(); ++slot)
      if (ways[slot].other == no_node && !std::ranges::binary_search(before_end, graph_.node(slot)))
        uncounted[slot] = 0;
  }

  std::vector<std::size_t> counted;
  for (std::size_t slot = 0; slot < graph_.slots(); ++slot)
    if (uncounted[slot] == 0) counted.push_back(slot);
  for (; job_.go_on(!counted.empty()); ++longest_) {
    std::vector<CountedArc> news;
    for (const std::size_t slot : std::exchange(counted, {})) {
      mpz_class traces;
      for (std::size_t i = 0; i < graph_.out[slot].size(); ++i) traces += by_arc[graph_.out.first(slot) + i];
      for (const Arc& arc : graph_.in[slot]) news.push_back({arc, is_end(arc) ? 1 : traces});
    }
    for (CountedArc& one :
         job_.route(std::move(news), [&](const CountedArc& c) { return graph_.owner(c.arc.other); })) {
      const std::size_t slot = graph_.slot(one.arc.other);
      if (uncounted[slot] == 0) continue;  // no end lies ahead of it
      by_arc[graph_.out.find(slot, one.arc.choice)] = std::move(one.traces);
      if (--uncounted[slot] == 0) counted.push_back(slot);
    }
  }
  return uncounted;
}

void Listing::refuse_cycle(const std::vector<std::uint32_t>& uncounted) {
  // All ranks walk alike, along the least arcs that were never counted, until a node comes again.
  std::map<Node, std::size_t> visited;
  std::string trace;
  std::vector<Node> at{0};
  while (job_.go_on(visited.emplace(at.front(), trace.size()).second)) {
    const Branching here = job_.ask(at, graph_.by_owner(),
                                    [&](Node node) {
                                      Branching all;
                                      for (const Arc& arc : graph_.out[graph_.slot(node)])
                                        all.arcs.push_back({arc});
                                      return all;
                                    })
                               .front();
    std::vector<Node> targets;
    for (const CountedArc& one : here.arcs) targets.push_back(one.arc.other);
    const auto open =
        job_.ask(targets, graph_.by_owner(), [&](Node node) { return uncounted[graph_.slot(node)]; });
    const Arc& arc =
        here.arcs[static_cast<std::size_t>(std::ranges::find_if(open, std::identity()) - open.begin())].arc;
    trace += graph_.words[arc.word];
    at = {arc.other};
  }
  const std::size_t start = visited[at.front()];
  throw InputError(
      fmt::format("there is no end of traces: {}the model can repeat {}",
                  start == 0 ? "" : "after " + shown_trace(alphabet(), trace.substr(0, start)) + ", ",
                  shown_trace(alphabet(), trace.substr(start))),
      "give --depth N, or --hide the events that repeat");
}

Candidates Listing::find_traces() {
  std::vector<mpz_class>& rests = counts_->wanted;
  Candidates tests(rests.size());
  struct Seeker {
    std::size_t test;
    Node node;
    std::size_t branching;
  };
  std::vector<Seeker> seekers;
  for (std::size_t i = 0; i < tests.size(); ++i) seekers.push_back({i, 0, 0});
  while (job_.go_on(!seekers.empty())) {
    std::vector<Node> nodes;
    std::unordered_map<Node, std::size_t> places;
    for (std::size_t i = 0; i < seekers.size(); ++i) {
      // Neighbours in label order are mostly at one node.
      const bool with_last = i > 0 && seekers[i - 1].node == seekers[i].node;
      seekers[i].branching = with_last ? seekers[i - 1].branching
                                       : places.try_emplace(seekers[i].node, nodes.size()).first->second;
      if (seekers[i].branching == nodes.size()) nodes.push_back(seekers[i].node);
    }
    const std::vector<Branching> branchings = job_.ask(nodes, graph_.by_owner(), [&](Node node) {
      Branching live;
      const std::size_t first = graph_.out.first(graph_.slot(node));
      for (std::size_t number = first; number < first + graph_.out[graph_.slot(node)].size(); ++number)
        if (counts_->by_arc[number] != 0)
          live.arcs.push_back({graph_.out.arc(number), counts_->by_arc[number]});
      return live;
    });

    std::size_t going_on = 0;
    for (const Seeker& seeker : seekers) {
      const CountedArc* taken = branchings[seeker.branching].arcs.data();
      for (mpz_class& rest = rests[seeker.test]; rest >= taken->traces; ++taken) rest -= taken->traces;
      if (is_end(taken->arc)) {
        tests[seeker.test].goals = goals_of(taken->arc);
      } else {
        tests[seeker.test].trace += graph_.words[taken->arc.word];
        seekers[going_on++] = {seeker.test, taken->arc.other, 0};
      }
    }
    seekers.resize(going_on);
  }
  return tests;
}

void Listing::list(std::optional<Sample> sample, const std::function<void(Candidates)>& take) {
  constexpr std::uint64_t steps_per_batch = 1 << 18;
  if (sample && counts_->total <= sample->size) sample.reset();
  const std::set<mpz_class> drawn = sample ? draw(counts_->total, *sample) : std::set<mpz_class>();
  const std::uint64_t total = sample ? sample->size : counts_->total.get_ui();
  const auto share_start = [&](std::uint64_t rank) {
    return total / job_.ranks * rank + std::min(rank, total % job_.ranks);
  };
  const std::uint64_t last = share_start(job_.rank + 1);
  std::uint64_t next = share_start(job_.rank);
  auto next_drawn = std::next(drawn.begin(), sample ? static_cast<std::ptrdiff_t>(next) : 0);
  while (job_.go_on(next < last)) {
    counts_->wanted.resize(std::min(last - next, steps_per_batch / (longest_ + 1) + 1));
    for (mpz_class& number : counts_->wanted) {
      sample ? number = *next_drawn++ : number = next;
      ++next;
    }
    take(find_traces());
    job_.progress(fmt::format("{} of {}",
                              show_count(std::min(total, (next - share_start(job_.rank)) * job_.ranks)),
                              show_count(total, "test")));
  }
}

// Two traces that lead to one node, and in which each process has the same events, have the same
// continuations. They are equally long, so the lesser stays the lesser, and the other can be forgotten.
Candidates Listing::least_by_process(std::uint64_t most) {
  constexpr std::size_t node_bytes = sizeof(Node);
  const auto node_of = [](const Candidate& test) {
    return engine::Unpacker(iolts::as_state(test.key)).get<Node>();
  };
  const auto key_of = [](Node node) {
    return std::string(iolts::as_text(std::as_bytes(std::span(&node, 1))));
  };

  Candidates finished, under_way;
  if (job_.rank == 0) under_way.push_back({.key = key_of(0)});
  while (job_.go_on(!under_way.empty())) {
    Candidates longer;
    for (const Candidate& test : under_way) {
      const std::size_t slot = graph_.slot(node_of(test));
      for (std::size_t i = 0; i < graph_.out[slot].size(); ++i) {
        const Arc& arc = graph_.out[slot][i];
        if (counts_->by_arc[graph_.out.first(slot) + i] == 0) continue;
        if (is_end(arc)) {
          finished.push_back({test.trace, goals_of(arc)});
          continue;
        }
        std::string histories = test.key.substr(node_bytes);
        alphabet().insert_by_process(histories, alphabet().at(graph_.words[arc.word], 0));
        longer.push_back(
            {.trace = test.trace + graph_.words[arc.word], .key = key_of(arc.other) + histories});
      }
    }
    under_way =
        job_.route(std::move(longer), [&](const Candidate& test) { return graph_.owner(node_of(test)); });
    merge_own(under_way);
    if (job_.sum(under_way.size()) > most)
      throw InputError(fmt::format("more than {} beginnings of traces differ per process", show_count(most)),
                       "raise --max-tests, give --depth, or observe less");
  }
  return finished;
}

void keep_sample(Job& job, Candidates& tests, Sample sample) {
  const std::set<mpz_class> drawn = draw(job.sum(tests.size()), sample);
  std::uint64_t number = job.sum_before(tests.size());
  Candidates kept;
  for (Candidate& test : tests)
    if (drawn.contains(number++)) kept.push_back(std::move(test));
  tests = std::move(kept);
}

}  // namespace trawl::testgen
