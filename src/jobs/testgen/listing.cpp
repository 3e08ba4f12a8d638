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

/// A number as it travels.
using Limbs = std::vector<mp_limb_t>;

Limbs limbs_of(const mpz_class& number) {
  const mp_limb_t* const limbs = mpz_limbs_read(number.get_mpz_t());
  return {limbs, limbs + mpz_size(number.get_mpz_t())};
}

mpz_class number_of(const Limbs& limbs) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), limbs.size(), -1, sizeof(mp_limb_t), 0, 0, limbs.data());
  return number;
}

/// An arc, and the traces that start with it.
struct CountedArc {
  Arc arc;
  Limbs traces;

  static auto fields(auto& self) { return std::tie(self.arc, self.traces); }
};

/// This rank's equal share of the numbers below `total` that are not `done`.
std::vector<TestRange> own_share(const engine::Workspace& work, std::uint64_t total,
                                 std::span<const TestRange> done) {
  std::uint64_t left = total;
  for (const TestRange& range : done) left -= range.end - range.begin;
  const auto start_of = [&](std::uint64_t rank) {
    return left / work.ranks * rank + std::min(rank, left % work.ranks);
  };
  const std::uint64_t first = start_of(work.rank), last = start_of(work.rank + 1);
  std::vector<TestRange> share;
  for (std::uint64_t gap = 0, before = 0; gap <= done.size(); ++gap) {
    const std::uint64_t begin = gap == 0 ? 0 : done[gap - 1].end;
    const std::uint64_t size = (gap == done.size() ? total : done[gap].begin) - begin;
    const auto within = [&](std::uint64_t place) {
      return begin + std::clamp(place, before, before + size) - before;
    };
    if (within(first) < within(last)) share.push_back({within(first), within(last)});
    before += size;
  }
  return share;
}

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

Listing::Listing(Context& context, const Model& model, const Settings& settings)
    : context_(context),
      graph_(explore_graph(context, model, {.is_saved = settings.is_saved})),
      counts_(std::make_unique<Counts>()),
      counts_charge_(context.work.budget()) {
  graph_.in = graph_.out.reversed(context.work);
  const std::vector<std::uint32_t> uncounted = count_backwards(settings.cycles);
  if (context.exchange.any(context.work.rank == 0 && uncounted.front() != 0)) refuse_cycle(uncounted);
  if (settings.depth) is_cut_ = find_cut(*settings.depth);
  graph_.in = {};

  if (context.work.rank == 0) {
    for (std::size_t number = 0; number < graph_.out.degree(0); ++number) {
      if (const Arc arc = graph_.out.arc(number); is_end(arc)) {
        empty_trace_ = {.goals = goals_of(arc)};
        counts_->by_arc[number] = 0;
      }
      counts_->total += counts_->by_arc[number];
    }
  }
  Limbs total = limbs_of(counts_->total);
  engine::broadcast(context.exchange, total, 0);
  counts_->total = number_of(total);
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
      mine = mine || (graph_.out.degree(slot) == 0 && (depth == 0 || !is_end(graph_.in.arc(slot, 0))));
  return context_.exchange.any(mine);
}

bool Listing::is_end(const Arc& arc) const {
  // Such symbols come first, and start with NUL and their kind.
  const std::string& symbol = graph_.alphabet.bytes(graph_.alphabet.at(graph_.traces[arc.word], 0));
  return symbol[0] == '\0' && symbol[1] == static_cast<char>(iolts::Symbol::Kind::end);
}

std::vector<Goal> Listing::goals_of(const Arc& end) const {
  std::vector<Goal> goals;
  std::string_view detail = graph_.alphabet.symbol(graph_.alphabet.at(graph_.traces[end.word], 0)).detail;
  while (!detail.empty()) goals.push_back(iolts::take_number(detail));
  return goals;
}

/// A node is counted when all its arcs are. Returns, by slot, how many arcs never were: they lead to a cycle.
std::vector<std::uint32_t> Listing::count_backwards(Cycles cycles) {
  context_.progress("counting the traces");
  constexpr std::size_t smallest_allocation = 32;
  context_.work.require_memory(
      counts_charge_.raise_to(graph_.out.size() * (sizeof(mpz_class) + smallest_allocation)));
  std::vector<mpz_class>& by_arc = counts_->by_arc;
  by_arc.resize(graph_.out.size());
  std::vector<std::uint32_t> uncounted(graph_.slots());
  std::vector<Node> before_end;
  for (std::size_t slot = 0; slot < graph_.slots(); ++slot) {
    uncounted[slot] = static_cast<std::uint32_t>(graph_.out.degree(slot));
    if (uncounted[slot] != 0 && is_end(graph_.out.arc(slot, 0))) before_end.push_back(graph_.node(slot));
  }
  if (cycles == Cycles::refused_before_an_end) {
    const engine::SideArray<Arc> ways = ways_to(context_, graph_, before_end);
    for (std::size_t slot = 0; slot < graph_.slots(); ++slot)
      if (ways[slot].other == no_node && !std::ranges::binary_search(before_end, graph_.node(slot)))
        uncounted[slot] = 0;
  }

  std::vector<std::size_t> counted;
  for (std::size_t slot = 0; slot < graph_.slots(); ++slot)
    if (uncounted[slot] == 0) counted.push_back(slot);
  for (; context_.work.go_on(!counted.empty()); ++longest_) {
    const std::vector<std::size_t> last = std::exchange(counted, {});
    engine::route_each<CountedArc>(
        context_.exchange, last.size(),
        [&](std::size_t i, engine::Outbox<CountedArc>& outbox) {
          mpz_class traces;
          for (std::size_t arc = graph_.out.first(last[i]); arc < graph_.out.first(last[i] + 1); ++arc)
            traces += by_arc[arc];
          for (const Arc arc : graph_.in[last[i]])
            outbox.send(graph_.owner(arc.other), {arc, is_end(arc) ? Limbs{1} : limbs_of(traces)});
        },
        [&](const CountedArc& one) {
          const std::size_t slot = graph_.slot(one.arc.other);
          if (uncounted[slot] == 0) return;  // no end lies ahead of it
          by_arc[graph_.out.find(slot, one.arc.choice)] = number_of(one.traces);
          if (--uncounted[slot] == 0) counted.push_back(slot);
        });
  }
  return uncounted;
}

void Listing::refuse_cycle(const std::vector<std::uint32_t>& uncounted) {
  // All ranks walk alike, along the least arcs that were never counted, until a node comes again.
  std::map<Node, std::size_t> visited;
  std::string trace;
  std::vector<Node> at{0};
  while (context_.work.go_on(visited.emplace(at.front(), trace.size()).second)) {
    const auto arcs_of = [&](Node node) {
      std::vector<Arc> all;
      for (const Arc arc : graph_.out[graph_.slot(node)]) all.push_back(arc);
      return all;
    };
    const std::vector<Arc> here = engine::ask(context_.exchange, at, graph_.by_owner(), arcs_of).front();
    std::vector<Node> targets;
    for (const Arc& arc : here) targets.push_back(arc.other);
    const auto open = engine::ask(context_.exchange, targets, graph_.by_owner(),
                                  [&](Node node) { return uncounted[graph_.slot(node)]; });
    const Arc& arc =
        here[static_cast<std::size_t>(std::ranges::find_if(open, std::identity()) - open.begin())];
    trace += graph_.traces[arc.word];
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
  while (context_.work.go_on(!seekers.empty())) {
    std::vector<Node> nodes;
    std::unordered_map<Node, std::size_t> places;
    for (std::size_t i = 0; i < seekers.size(); ++i) {
      // Neighbours in label order are mostly at one node.
      const bool with_last = i > 0 && seekers[i - 1].node == seekers[i].node;
      seekers[i].branching = with_last ? seekers[i - 1].branching
                                       : places.try_emplace(seekers[i].node, nodes.size()).first->second;
      if (seekers[i].branching == nodes.size()) nodes.push_back(seekers[i].node);
    }
    const auto branchings = engine::ask(context_.exchange, nodes, graph_.by_owner(), [&](Node node) {
      std::vector<CountedArc> live;
      const std::size_t slot = graph_.slot(node);
      for (std::size_t number = graph_.out.first(slot); number < graph_.out.first(slot + 1); ++number)
        if (counts_->by_arc[number] != 0)
          live.push_back({graph_.out.arc(number), limbs_of(counts_->by_arc[number])});
      return live;
    });

    std::size_t going_on = 0;
    for (const Seeker& seeker : seekers) {
      const CountedArc* taken = branchings[seeker.branching].data();
      for (mpz_ptr rest = rests[seeker.test].get_mpz_t();; ++taken) {
        mpz_t view;
        const mpz_srcptr traces = mpz_roinit_n(view, taken->traces.data(), std::ssize(taken->traces));
        if (mpz_cmp(rest, traces) < 0) break;
        mpz_sub(rest, rest, traces);
      }
      if (is_end(taken->arc)) {
        tests[seeker.test].goals = goals_of(taken->arc);
      } else {
        tests[seeker.test].trace += graph_.traces[taken->arc.word];
        seekers[going_on++] = {seeker.test, taken->arc.other, 0};
      }
    }
    seekers.resize(going_on);
  }
  return tests;
}

void Listing::list(std::optional<Sample> sample, std::span<const TestRange> done,
                   const std::function<void(Candidates)>& take) {
  constexpr std::uint64_t steps_per_batch = 1 << 18;
  if (sample && counts_->total <= sample->size) sample.reset();
  const std::set<mpz_class> drawn = sample ? draw(counts_->total, *sample) : std::set<mpz_class>();
  const std::uint64_t total = sample ? sample->size : counts_->total.get_ui();
  std::vector<TestRange> share = own_share(context_.work, total, done);
  std::uint64_t listed = 0, drawn_number = 0;
  auto next_drawn = drawn.begin();
  for (auto range = share.begin(); context_.work.go_on(range != share.end());) {
    std::vector<std::uint64_t> numbers;
    while (range != share.end() && numbers.size() <= steps_per_batch / (longest_ + 1)) {
      numbers.push_back(range->begin++);
      if (range->begin == range->end) ++range;
    }
    counts_->wanted.resize(numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      for (; sample && drawn_number < numbers[i]; ++drawn_number) ++next_drawn;
      sample ? counts_->wanted[i] = *next_drawn : counts_->wanted[i] = numbers[i];
    }
    Candidates tests = find_traces();
    for (std::size_t i = 0; i < tests.size(); ++i) tests[i].number = numbers[i];
    take(std::move(tests));
    listed += numbers.size() * context_.work.ranks;
    context_.progress(
        fmt::format("{} of {}", show_count(std::min(total, listed)), show_count(total, "test")));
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
  if (context_.work.rank == 0) under_way.push_back({.key = key_of(0)});
  while (context_.work.go_on(!under_way.empty())) {
    Candidates longer;
    for (const Candidate& test : under_way) {
      const std::size_t slot = graph_.slot(node_of(test));
      for (std::size_t i = 0; i < graph_.out.degree(slot); ++i) {
        const Arc arc = graph_.out.arc(slot, i);
        if (counts_->by_arc[graph_.out.first(slot) + i] == 0) continue;
        if (is_end(arc)) {
          finished.push_back({test.trace, goals_of(arc)});
          continue;
        }
        std::string histories = test.key.substr(node_bytes);
        alphabet().insert_by_process(histories, alphabet().at(graph_.traces[arc.word], 0));
        longer.push_back(
            {.trace = test.trace + graph_.traces[arc.word], .key = key_of(arc.other) + histories});
      }
    }
    under_way = engine::route(context_.exchange, std::move(longer),
                              [&](const Candidate& test) { return graph_.owner(node_of(test)); });
    merge_own(under_way);
    if (context_.sum(under_way.size()) > most)
      throw InputError(fmt::format("more than {} beginnings of traces differ per process", show_count(most)),
                       "raise --max-tests, give --depth, or observe less");
  }
  return finished;
}

void keep_sample(Context& context, Candidates& tests, Sample sample) {
  const std::set<mpz_class> drawn = draw(context.sum(tests.size()), sample);
  std::uint64_t number = engine::sum_before(context.exchange, tests.size());
  Candidates kept;
  for (Candidate& test : tests)
    if (drawn.contains(number++)) kept.push_back(std::move(test));
  tests = std::move(kept);
}

}  // namespace trawl::testgen
