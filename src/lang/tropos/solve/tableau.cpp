// One step is encoded once, and a state's successors are the solutions with its bits assumed. Only solutions
// with a least set of debts are kept: a promise for the future, or a fact of the past that is not
// established. That set does not depend on the solver, so every rank has the same graph.

#include "lang/tropos/solve/tableau.hpp"

#include <algorithm>
#include <map>

#include "model/replay.hpp"

namespace trawl::tropos {
namespace {

constexpr std::size_t most_successors = 20'000;
constexpr std::size_t expansions_per_solver = 500;

/// Which formulas have a bit in the state. The goal's is the first, and the valuation precedes them.
struct Debts {
  Debts(const Problem& source, Node wanted) : problem(source), terms(source.world.terms), goal(wanted) {
    std::vector<bool> seen(terms.size());
    for (const auto* const list : {&problem.constraints, &problem.fairness})
      for (const Node node : *list) collect(node, seen);
    collect(goal, seen);
  }

  void collect(Node node, std::vector<bool>& seen) {
    const Terms::Entry& entry = terms[node];
    if (!entry.is_temporal || seen[node]) return;
    seen[node] = true;
    collect(entry.a, seen);
    collect(entry.b, seen);
    // The old valuation tells what held in it.
    const bool is_plain = (entry.op == Terms::Op::previous || entry.op == Terms::Op::weak_previous) &&
                          !terms[entry.a].is_temporal;
    if (entry.op < Terms::Op::until || is_plain) return;
    if (entry.op == Terms::Op::until) awaited.push_back(size());
    places.emplace(node, size());
  }

  [[nodiscard]] std::size_t size() const { return terms.bits() + 1 + places.size(); }

  const Problem& problem;
  const Terms& terms;
  Node goal;
  std::map<Node, std::size_t> places;
  /// The promises that must be off again and again.
  std::vector<std::size_t> awaited{terms.bits()};
};

/// The clauses of one step. They hold if `active` does.
class StepClauses {
 public:
  StepClauses(const Debts& debts, Circuit& circuit, const std::vector<Wire>& old,
              const std::vector<Wire>& now, Wire first, Wire active)
      : debts_(debts),
        terms_(debts.terms),
        circuit_(circuit),
        old_(old),
        now_(now),
        first_(first),
        known_(terms_.size()) {
    const std::size_t goal = terms_.bits();
    for (const auto* const list : {&debts.problem.constraints, &debts.problem.fairness})
      for (const Node node : *list) circuit.require({-active, wire(node)});
    circuit.require({-active, -old[goal], now[goal], wire(debts.goal)});
    for (const auto& [node, place] : debts.places) {
      const Terms::Entry& entry = terms_[node];
      const Wire subject = wire(entry.op >= Terms::Op::previous ? entry.a : node);
      const bool is_promise = entry.op <= Terms::Op::release || entry.op == Terms::Op::next;
      circuit.require({-active, is_promise ? -old[place] : now[place], subject});
    }
  }

 private:
  Wire wire(Node node, bool earlier = false) {
    using Op = Terms::Op;
    const Terms::Entry& entry = terms_[node];
    if (node <= Terms::no) return node == Terms::yes ? Circuit::on : Circuit::off;
    if (entry.op <= Op::clear) return (entry.op == Op::set ? 1 : -1) * (earlier ? old_ : now_)[entry.a];
    if (known_[node][earlier] != 0) return known_[node][earlier];
    const auto place = debts_.places.find(node);
    if (entry.op == Op::next) return now_[place->second];
    const auto held = [&](bool at_first) {
      const Wire then = place == debts_.places.end() ? wire(entry.a, true) : -old_[place->second];
      return at_first ? circuit_.either(first_, then) : circuit_.both(-first_, then);
    };
    if (entry.op >= Op::previous) return known_[node][earlier] = held(entry.op == Op::weak_previous);
    const Wire a = wire(entry.a, earlier), b = wire(entry.b, earlier);
    if (entry.op <= Op::either)
      return known_[node][earlier] = entry.op == Op::both ? circuit_.both(a, b) : circuit_.either(a, b);
    const Wire beyond = entry.op <= Op::release ? now_[place->second] : held(entry.op == Op::trigger);
    return known_[node][earlier] = entry.op == Op::until || entry.op == Op::since
                                       ? circuit_.either(b, circuit_.both(a, beyond))
                                       : circuit_.both(b, circuit_.either(a, beyond));
  }

  const Debts& debts_;
  const Terms& terms_;
  Circuit& circuit_;
  const std::vector<Wire>& old_;
  const std::vector<Wire>& now_;
  Wire first_;
  std::vector<std::array<Wire, 2>> known_;
};

/// The start of a state. The bits follow, eight to a byte.
struct Header {
  enum Phase : std::uint32_t { before_start, running, resting };
  Phase phase = before_start;
  std::uint32_t turn = 0;  ///< of Debts::awaited
};

Header header_of(StateView state) {
  Header header;
  std::memcpy(&header, state.data(), sizeof header);
  return header;
}

std::vector<bool> bits_of(StateView state, std::size_t count) {
  std::vector<bool> bits;
  for (std::size_t i = 0; i < count; ++i)
    bits.push_back((std::to_integer<unsigned>(state[sizeof(Header) + i / 8]) >> i % 8 & 1) != 0);
  return bits;
}

Edge& add_state(Successors& out, Header header, const std::vector<bool>& bits) {
  State state(sizeof header + (bits.size() + 7) / 8);
  std::memcpy(state.data(), &header, sizeof header);
  for (std::size_t i = 0; i < bits.size(); ++i)
    state[sizeof header + i / 8] |= static_cast<std::byte>((bits[i] ? 1 : 0) << i % 8);
  return out.add(state);
}

class TableauStepper : public Stepper {
 public:
  TableauStepper(const Debts& debts, const GiveUp& give_up)
      : debts_(debts), give_up_(give_up), valuation_(debts.terms.bits()) {}

  void initial_states(Successors& out) override {
    std::vector<bool> bits(debts_.size());
    bits[valuation_] = true;
    add_state(out, {}, bits);
  }

  Expansion expand(StateView state, Successors& out) override {
    const Header header = header_of(state);
    if (header.phase == Header::resting) {
      out.add({}).flags = edge_flag::violation;
      return Expansion::complete;
    }
    if (expansions_++ % expansions_per_solver == 0) encode();
    assumed_ = {header.phase == Header::before_start ? first_ : -first_};
    for (std::size_t i = 0; const bool bit : bits_of(state, old_.size()))
      assumed_.push_back(bit ? old_[i++] : -old_[i++]);
    try {
      if (const std::optional<std::vector<bool>> rest = least_resting()) {
        add_state(out, {Header::resting}, *rest);
        return Expansion::complete;
      }
      const std::vector<std::vector<bool>> all = successors();
      for (const std::vector<bool>& bits : all) {
        std::uint32_t turn = header.turn;
        while (turn < debts_.awaited.size() && !bits[debts_.awaited[turn]]) ++turn;
        const bool is_round = turn == debts_.awaited.size();
        add_state(out, {Header::running, is_round ? 0 : turn}, bits).marks = is_round ? 1 : 0;
      }
      return all.empty() ? Expansion::dead_end : Expansion::complete;
    } catch (const GaveUp&) {
      out.add({}).flags = edge_flag::gave_up;
      return Expansion::complete;
    }
  }

 private:
  struct GaveUp {};

  void encode() {
    Circuit& circuit = circuit_.emplace(give_up_);
    old_ = circuit.fresh(debts_.size());
    now_ = circuit.fresh(debts_.size());
    first_ = circuit.fresh();
    rests_ = circuit.fresh();
    const StepClauses step(debts_, circuit, old_, now_, first_, Circuit::on);
    const StepClauses repeat(debts_, circuit, now_, now_, Circuit::off, rests_);
    for (const std::size_t place : debts_.awaited) circuit.require({-rests_, -now_[place]});
    // States without a conceivable limit are never made.
    LimitReasoning limits(debts_.problem, circuit,
                          {now_.begin(), now_.begin() + static_cast<std::ptrdiff_t>(valuation_)});
    circuit.require({-now_[valuation_], limits.consequence(debts_.goal, LimitReasoning::any)});
    for (const auto& [node, place] : debts_.places)
      if (const Terms::Op op = debts_.terms[node].op; op <= Terms::Op::release || op == Terms::Op::next)
        circuit.require({-now_[place], limits.consequence(node, LimitReasoning::any)});
  }

  std::optional<std::vector<bool>> solution(const std::vector<Wire>& more,
                                            const std::vector<Wire>& clause = {}) {
    std::vector<Wire> all = assumed_;
    all.insert(all.end(), more.begin(), more.end());
    const std::optional<bool> found = circuit_->solve(all, clause);
    if (!found) throw GaveUp();
    return *found ? std::optional(circuit_->values(now_)) : std::nullopt;
  }

  /// The least successor that can repeat for ever with every promise kept.
  std::optional<std::vector<bool>> least_resting() {
    std::vector<Wire> fixed{rests_};
    std::optional<std::vector<bool>> best = solution(fixed);
    for (std::size_t i = 0; best && i < now_.size(); ++i) {
      fixed.push_back(-now_[i]);
      if (!(*best)[i]) continue;
      if (std::optional<std::vector<bool>> lesser = solution(fixed))
        best = std::move(lesser);
      else
        fixed.back() = now_[i];
    }
    return best;
  }

  std::vector<std::vector<bool>> successors() {
    const Wire listing = circuit_->fresh();
    std::vector<std::vector<bool>> all;
    for (std::optional<std::vector<bool>> found; (found = solution({listing}));) {
      if (all.size() == most_successors) throw GaveUp();
      std::vector<Wire> same, fewer;
      do {
        same = fewer = {};
        for (std::size_t i = 0; i < now_.size(); ++i) {
          if (i < valuation_ || !(*found)[i]) same.push_back((*found)[i] ? now_[i] : -now_[i]);
          if (i >= valuation_ && (*found)[i]) fewer.push_back(-now_[i]);
        }
        all.push_back(*found);
        if ((found = fewer.empty() ? std::nullopt : solution(same, fewer))) all.pop_back();
      } while (found);
      fewer.push_back(-listing);
      for (std::size_t i = 0; i < valuation_; ++i) fewer.push_back(-same[i]);
      circuit_->require(fewer);
    }
    circuit_->require({-listing});
    std::ranges::sort(all);
    return all;
  }

  const Debts& debts_;
  const GiveUp& give_up_;
  const std::size_t valuation_;
  std::optional<Circuit> circuit_;
  std::vector<Wire> old_, now_, assumed_;
  Wire first_ = 0, rests_ = 0;
  std::size_t expansions_ = 0;
};

class Tableau : public Model {
 public:
  Tableau(const Problem& problem, Node goal, GiveUp give_up)
      : debts_(problem, goal), give_up_(std::move(give_up)) {}
  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<TableauStepper>(debts_, give_up_);
  }
  /// Its paths are shown as scenarios.
  std::unique_ptr<Describer> describer() const override { return nullptr; }
  ModelTraits traits() const override { return {.acceptance = 1}; }

 private:
  Debts debts_;
  GiveUp give_up_;
};

}  // namespace

std::unique_ptr<Model> make_tableau(const Problem& problem, Node goal, GiveUp give_up) {
  return std::make_unique<Tableau>(problem, goal, std::move(give_up));
}

Scenario scenario_of(const Problem& problem, const Model& tableau, const Path& path) {
  Scenario scenario;
  Walker walker(tableau);
  walker.take(path.initial);
  for (const std::uint32_t choice : path.choices)
    if (walker.take(choice).has_target())
      scenario.states.push_back(bits_of(walker.state(), problem.world.terms.bits()));
  scenario.loop = path.loop ? *path.loop : scenario.states.size() - 1;
  return scenario;
}

}  // namespace trawl::tropos
