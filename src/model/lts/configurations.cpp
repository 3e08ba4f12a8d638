// The subset construction, on demand. A set holds all that the model can be in after one trace, and its steps
// include quiescence, so the sets are the states of the suspension automaton (Tretmans 2008). Cycles of `tau`
// are found as strongly connected components: one that nothing silent leaves, and that has no output, is
// quiescent.

#include "model/lts/configurations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/components.hpp"

namespace trawl::iolts {
namespace {

template <class T>
void sort_unique(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

bool is_tau(const Configurations::Move& move) {
  return move.symbol == Configurations::silent && move.exchange == 0;
}

/// A configuration's bytes are these three. A state has done no events.
struct Point {
  std::uint32_t events_done = 0;
  std::uint32_t choice = 0;
  StateView state;

  explicit Point(std::string_view bytes) : events_done(static_cast<std::uint32_t>(take_number(bytes))) {
    if (events_done != 0) choice = static_cast<std::uint32_t>(take_number(bytes));
    state = as_state(bytes);
  }
};

}  // namespace

void append_number(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

std::uint64_t take_number(std::string_view& in) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(in.front());
    in.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

Configurations::Configurations(const System& system) : system_(system), stepper_(system.model->stepper()) {
  symbols_.number_of("");  // for `silent`
  delta_ = symbol_id(Symbol{.label = delta_label, .kind = Symbol::Kind::quiet}.encode());
}

Configurations::Id Configurations::intern(std::string_view bytes) {
  const Id id = names_.number_of(bytes);
  if (id == nodes_.size()) nodes_.emplace_back();
  return id;
}

Configurations::Id Configurations::intern(StateView state, std::uint32_t choice, std::uint32_t events_done) {
  scratch_.clear();
  append_number(scratch_, events_done);
  if (events_done != 0) append_number(scratch_, choice);
  return intern(scratch_ += as_text(state));
}

StateView Configurations::state(Id id) const { return Point(names_[id]).state; }
bool Configurations::is_between_events(Id id) const { return Point(names_[id]).events_done != 0; }

bool Configurations::is_usable(const Edge& edge, const StateView* source, std::uint32_t choice) const {
  if ((edge.flags & edge_flag::gave_up) != 0)
    throw ClosureTooLarge(fmt::format("one step of {} takes more memory than there is", system_.file));
  if ((edge.flags & (edge_flag::assertion | edge_flag::error)) != 0 && !system_.tolerates_errors) {
    const auto describer = system_.model->describer();
    const StepStory story = source != nullptr ? describer->step(*source, choice) : describer->start(choice);
    throw ModelFailure(story.assertion.empty() ? story.error : story.assertion);
  }
  return edge.has_target();
}

std::vector<Configurations::Move> Configurations::starts() {
  successors_.clear();
  stepper_->initial_states(successors_);
  std::vector<Move> found;
  for (std::uint32_t choice = 0; choice < successors_.size(); ++choice)
    if (const Edge& edge = successors_.edges()[choice]; is_usable(edge, nullptr, choice))
      found.push_back({.target = intern(successors_.target(edge), 0, 0), .choice = choice});
  return found;
}

Configurations::Set Configurations::initial() {
  Set set;
  for (const Move& move : starts()) set.push_back(move.target);
  return set;
}

void Configurations::expand(Id id) {
  const Point point(names_[id]);
  successors_.clear();
  const Expansion expansion = stepper_->expand(point.state, successors_);

  found_moves_.clear();
  for (std::uint32_t choice = 0; choice < successors_.size(); ++choice) {
    const Edge& edge = successors_.edges()[choice];
    if ((point.events_done != 0 && choice != point.choice) || !is_usable(edge, &point.state, choice))
      continue;
    const std::vector<Event> events = successors_.events(edge);
    Move move{.target = intern(successors_.target(edge), 0, 0)};
    // The points further on get their moves now, so that the state is not expanded once for each.
    for (auto done = static_cast<std::uint32_t>(events.size()); done-- > point.events_done;) {
      move.symbol = symbol_id(events[done].label);
      if (done == point.events_done) break;
      const Id between = intern(point.state, choice, done);
      if (!nodes_[between].expanded) set_moves(between, {&move, 1});
      move.target = between;
    }
    if (point.events_done == 0) move.choice = choice;
    if (system_.automaton) move.exchange = edge.initiator;
    found_moves_.push_back(move);
  }
  set_moves(id, found_moves_);
  nodes_[id].is_end = expansion == Expansion::proper_end || expansion == Expansion::deadlock;
}

void Configurations::set_moves(Id id, std::span<const Move> found) {
  Move* const copy = static_cast<Move*>(move_arena_.allocate(found.size_bytes() + 1, alignof(Move)));
  std::uninitialized_copy(found.begin(), found.end(), copy);
  memory_ += found.size_bytes();
  nodes_[id].moves = copy;
  nodes_[id].move_count = static_cast<std::uint32_t>(found.size());
  nodes_[id].expanded = true;
}

std::span<const Configurations::Move> Configurations::moves(Id id) {
  if (!nodes_[id].expanded) expand(id);
  return {nodes_[id].moves, nodes_[id].move_count};
}

bool Configurations::is_end(Id id) { return moves(id).empty() && nodes_[id].is_end; }

Configurations::Set Configurations::closure(const Set& set, Silence silence) {
  Set closed;
  const std::uint64_t visit = ++visits_;
  const auto reach = [&](Id id) {
    if (nodes_[id].visit != visit) closed.push_back(id);
    nodes_[id].visit = visit;
  };
  std::ranges::for_each(set, reach);
  for (std::size_t next = 0; next < closed.size(); ++next) {
    if (closed.size() > system_.max_closure) give_up(closed);
    for (const Move& move : moves(closed[next]))
      if (move.symbol == silent && (move.exchange == 0 || silence == Silence::with_exchanges))
        reach(move.target);
  }
  return closed;
}

void Configurations::give_up(const Set& closed) const {
  std::set<std::string> exchanges;
  for (const Id id : closed)
    for (const Move& move : std::span(nodes_[id].moves, nodes_[id].move_count))
      if (move.exchange != 0) exchanges.insert(system_.menu()[move.exchange - 1].name);
  std::string cause;
  for (const std::string& name : exchanges)
    cause += (cause.empty() ? ", through the exchange " : " and ") + name;
  throw ClosureTooLarge(
      fmt::format("after one trace, {} can be in more than {} configurations (--max-closure){}", system_.file,
                  system_.max_closure, cause));
}

std::vector<Configurations::Step> Configurations::steps(const Set& closed, bool with_quiescence) {
  std::vector<std::pair<SymbolId, Id>> visible;
  for (const Id id : closed) {
    for (const Move& move : moves(id))
      if (move.symbol != silent) visible.emplace_back(move.symbol, move.target);
    if (with_quiescence && circle(id).quiescent) visible.emplace_back(delta_, id);
  }
  sort_unique(visible);
  std::vector<Step> found;
  for (const auto& [symbol_number, target] : visible) {
    if (found.empty() || found.back().symbol != symbol_number) found.push_back({symbol_number, {}});
    found.back().targets.push_back(target);
  }
  std::ranges::sort(found,
                    [&](const Step& a, const Step& b) { return symbols_[a.symbol] < symbols_[b.symbol]; });
  return found;
}

const Configurations::Circle& Configurations::circle(Id id) {
  if (nodes_[id].circle == no_circle) find_circles(id);
  return circles_[nodes_[id].circle];
}

void Configurations::find_circles(Id start) {
  if (std::ranges::none_of(moves(start), is_tau)) return add_circle({&start, 1});
  // What `tau` reaches and no earlier call has seen, numbered from 0.
  Set members{start};
  std::unordered_map<Id, Components::Node> numbers{{start, 0}};
  std::vector<std::vector<Components::Node>> targets;
  for (std::size_t next = 0; next < members.size(); ++next) {
    targets.emplace_back();
    for (const Move& move : moves(members[next])) {
      if (!is_tau(move) || nodes_[move.target].circle != no_circle) continue;
      const auto [entry, is_new] = numbers.emplace(move.target, members.size());
      if (is_new) members.push_back(move.target);
      targets.back().push_back(entry->second);
    }
  }

  const auto add = [&](std::span<const Components::Node> together) {
    Set circle;
    for (const auto member : together) circle.push_back(members[member]);
    add_circle(circle);
  };
  Components(members.size())
      .search(
          0, [&](Components::Node node) { return std::span<const Components::Node>(targets[node]); }, add);
}

void Configurations::add_circle(std::span<const Id> members) {
  const auto number = static_cast<std::uint32_t>(circles_.size());
  for (const Id member : members) nodes_[member].circle = number;
  Circle& made = circles_.emplace_back();
  for (const Id member : members)
    for (const Move& move : moves(member)) {
      if (is_tau(move) && nodes_[move.target].circle != number) made.settled = made.quiescent = false;
      if (move.symbol == silent) continue;
      if (symbol(move.symbol).kind == Symbol::Kind::input)
        made.inputs.push_back(move.symbol);
      else
        made.quiescent = false;
    }
  sort_unique(made.inputs);
  memory_ += sizeof made + made.inputs.capacity() * sizeof(SymbolId);
}

std::vector<Value> Configurations::values(const Set& set, Relation relation) const {
  std::vector<Value> found;
  if (relation == Relation::ioco) return found;
  for (const Id id : set) found.push_back(value(id, relation));
  sort_unique(found);
  return found;
}

// A member is its length, and then by turns the number of bytes that are as in the member before, and the
// number and values of those that are not.

void Configurations::encode(Set set, std::string& out) const {
  std::ranges::sort(set, [&](Id a, Id b) { return names_[a] < names_[b]; });
  append_number(out, set.size());
  std::string_view before;
  for (const Id id : set) {
    const std::string_view member = names_[id];
    append_number(out, member.size());
    for (std::size_t at = 0; at < member.size();) {
      const auto kept = [&] { return at < before.size() && member[at] == before[at]; };
      std::size_t start = at;
      while (at < member.size() && kept()) ++at;
      append_number(out, at - start);
      for (start = at; at < member.size() && !kept();) ++at;
      append_number(out, at - start);
      out += member.substr(start, at - start);
    }
    before = member;
  }
}

Configurations::Set Configurations::decode(std::string_view& in) {
  Set set(take_number(in));
  std::string member;
  for (Id& id : set) {
    member.resize(take_number(in));
    for (std::size_t at = 0; at < member.size();) {
      at += take_number(in);
      const std::size_t changed = take_number(in);
      at += in.copy(member.data() + at, changed);
      in.remove_prefix(changed);
    }
    id = intern(member);
  }
  return set;
}

bool Configurations::trim(Set* kept) {
  if (memory_ + names_.memory() + nodes_.size() * sizeof(Node) < system_.memory_for_sets) return false;
  std::string saved;
  if (kept != nullptr) encode(*kept, saved);
  names_.clear();
  move_arena_.release();
  nodes_.clear();
  circles_.clear();
  memory_ = 0;
  if (std::string_view rest = saved; kept != nullptr) *kept = decode(rest);
  return true;
}

}  // namespace trawl::iolts
