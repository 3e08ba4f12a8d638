#include "jobs/audit/inquiries.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.hpp"

namespace trawl::audit {
namespace {

using logic::Formula;
using logic::Op;

constexpr const char* how_events_look =
    R"(events look like name!1,Ack or name?1,Ack, and a pattern has \? for the question mark)";

Formula outside_of(Phase phase) { return apply(Op::negation, logic::atom(atom_of(phase))); }
Formula again_and_again(Formula formula) {
  return apply(Op::always, apply(Op::eventually, std::move(formula)));
}

/// `_nr_pr` is to count the processes alone, as it does in the search for deadlock.
TemporalGoal audit_goal(std::string text, const Place& place, Formula formula) {
  return {.text = std::move(text),
          .place = place,
          .formula = std::move(formula),
          .temporal = false,
          .is_written = false};
}

std::string remark_of(const Path& /*path*/, StateView last) { return memory_of(last).remark; }
bool stops(const Path& path) { return path.loop == path.choices.size(); }

void follow_start(const Start& start, Memory& memory, const Sight& sight) {
  if (sight.events.empty()) return;
  sight.notes[triggered] = 1;
  const std::string_view first = sight.events.front().label;
  if (!start.pattern.match(first)) {
    memory = {Phase::failed, fmt::format("the first channel event is {}, which does not match \"{}\"", first,
                                         start.pattern.text())};
  } else if (start.when && !sight.before()) {
    memory = {Phase::failed,
              fmt::format("{} is false just before the start event {}", start.when->text, first)};
  } else {
    memory.phase = Phase::settled;
  }
}

void follow_precondition(const std::optional<Start>& start, Memory& memory, const Sight& sight) {
  const auto starts = [&](const Event& event) { return start->pattern.match(event.label).has_value(); };
  if (memory.phase != Phase::idle || !(start ? std::ranges::any_of(sight.events, starts) : sight.is_start))
    return;
  memory.phase = sight.after() ? Phase::alert : Phase::settled;
  if (memory.phase == Phase::alert) sight.notes[triggered] = 1;
}

/// False if the pair can count no further, which settles the observer.
bool open_request(const Pair& pair, std::string_view label, Memory& memory, const Sight& sight) {
  const std::optional<std::string> key = pair.request.match(label, pair.groups);
  if (!key) return true;
  sight.notes[triggered] = 1;
  std::uint32_t& count = memory.open[*key];
  count = pair.repeated ? 1 : count + 1;
  if (count <= pair.upto.value_or(usual_open_requests)) return true;
  sight.notes[overflowed] = 1;
  memory = {Phase::settled};
  return false;
}

/// False if no such request is open.
bool close_request(const std::string& key, Memory& memory) {
  const auto request = memory.open.find(key);
  if (request == memory.open.end()) return false;
  if (--request->second == 0) memory.open.erase(request);
  return true;
}

void follow_responses(const Pair& pair, Memory& memory, const Sight& sight) {
  for (const Event& event : sight.events) {
    if (const auto key = pair.response.match(event.label, pair.groups); key && !close_request(*key, memory)) {
      memory.phase = Phase::failed;
      memory.remark = fmt::format("the response {} comes while {} is not open{}", event.label, pair.name,
                                  pair.groups == 0 ? "" : " for " + *key);
      return;
    }
    if (!open_request(pair, event.label, memory, sight)) return;
  }
}

/// Some request may be open at all times although each is answered. So the observer waits for one captured
/// value at a time, which is its remark, and takes the open ones in turn. It stays in one alert phase for
/// ever exactly if some value stays open for ever.
void follow_requests(const Pair& pair, Memory& memory, const Sight& sight) {
  if (sight.is_timeout && pair.or_timeout) memory.open.clear();
  bool is_served = !memory.open.contains(memory.remark);
  for (const Event& event : sight.events) {
    if (const auto key = pair.response.match(event.label, pair.groups)) close_request(*key, memory);
    is_served = is_served || !memory.open.contains(memory.remark);
    if (!open_request(pair, event.label, memory, sight)) return;
  }
  if (memory.open.empty()) {
    memory = {};
  } else if (is_served) {
    const auto next = memory.open.upper_bound(memory.remark);
    memory.remark = (next != memory.open.end() ? next : memory.open.begin())->first;
    memory.phase = memory.phase == Phase::alert ? Phase::alert_anew : Phase::alert;
  }
}

Variable show_pair(const Pair& pair, const Memory& memory) {
  std::string text;
  for (const auto& [key, count] : memory.open) {
    text += text.empty() ? "open" : " and";
    if (pair.groups != 0) text += " for " + key;
    if (count > 1) text += fmt::format(" {} times", count);
  }
  return {"pair " + pair.name, text.empty() ? "closed" : text};
}

class InquiryMaker {
 public:
  InquiryMaker(const AuditFile& file, const Specification& specification, const Recipe& model)
      : file_(file), specification_(specification), model_(model) {}

  [[nodiscard]] Inquiry start(const Start& declared) const {
    Watch watch{.events = {.channels = {"*"}}, .follow = std::bind_front(follow_start, declared)};
    if (declared.when) watch.condition = atom_named(*declared.when);
    return {
        .check = {requirement::start, requirement::start},
        .goal = audit_goal(fmt::format("\"{}\"{}", declared.pattern.text(),
                                       declared.when ? " when " + declared.when->text : ""),
                           declared.origin.place, apply(Op::always, outside_of(Phase::failed))),
        .model = observed(model_, std::move(watch)),
        .explain = remark_of,
        .if_never_triggered = remark_at(declared.origin, "no run has a channel event, so there is no start")};
  }

  [[nodiscard]] Inquiry precondition(const Expression& declared) const {
    const AtomId atom = atom_named(declared);
    Watch watch{.condition = atom, .follow = std::bind_front(follow_precondition, file_.start)};
    if (file_.start) watch.events.channels = {"*"};
    return {.check = {requirement::precondition, requirement::precondition},
            .part = file_.preconditions.size() > 1 ? std::to_string(declared.origin.place.line) : "",
            .goal = audit_goal(
                declared.text, declared.origin.place,
                apply(Op::always, apply(Op::disjunction, outside_of(Phase::alert), logic::atom(atom)))),
            .model = observed(model_, std::move(watch)),
            .explain =
                [text = declared.text](const Path& path, StateView) {
                  return fmt::format("{} holds at the start, and is false after {}", text,
                                     show_count(path.choices.size(), "step"));
                },
            .if_never_triggered = remark_at(
                declared.origin, "this precondition never holds at the start, so it checks nothing")};
  }

  [[nodiscard]] Inquiry unsolicited(const Pair& pair) const {
    Inquiry inquiry = of_pair(requirement::unsolicited, pair, follow_responses,
                              apply(Op::always, outside_of(Phase::failed)));
    inquiry.explain = remark_of;
    return inquiry;
  }

  [[nodiscard]] Inquiry answered(const Pair& pair) const {
    Inquiry inquiry = of_pair(requirement::answered, pair, follow_requests,
                              apply(Op::conjunction, again_and_again(outside_of(Phase::alert)),
                                    again_and_again(outside_of(Phase::alert_anew))));
    inquiry.explain = [pair](const Path& path, StateView last) {
      return fmt::format(fmt::runtime(stops(path) ? "a run stops with {}{} open" : "a cycle keeps {}{} open"),
                         pair.name, pair.groups == 0 ? "" : " for " + memory_of(last).remark);
    };
    return inquiry;
  }

  [[nodiscard]] Inquiry termination() const {
    const std::optional<Expression>& final = file_.final;
    const AtomId atom =
        final ? atom_named(*final) : specification_.named_atom(standard_atom::may_stop).value();
    return {.check = {requirement::termination, requirement::termination},
            .goal = audit_goal(final ? final->text : "", final ? final->origin.place : Place(),
                               again_and_again(logic::atom(atom))),
            .model = model_,
            .explain = [](const Path& path, StateView) {
              return stops(path) ? "a run stops in a state that is not final"
                                 : "a cycle avoids every final state";
            }};
  }

 private:
  [[nodiscard]] AtomId atom_named(const Expression& expression) const {
    if (const std::optional<AtomId> atom = specification_.named_atom(expression.atom_name())) return *atom;
    throw InputError(remark_at(expression.origin, "this expression was not read with the model"));
  }

  [[nodiscard]] Inquiry of_pair(const char* name, const Pair& pair,
                                void (*follow)(const Pair&, Memory&, const Sight&), Formula formula) const {
    return {.check = {name, name},
            .part = pair.name,
            .goal = audit_goal(pair.name, pair.origin.place, std::move(formula)),
            .model = observed(model_, {.events = {.prints = true, .channels = {"*"}},
                                       .follow = std::bind_front(follow, pair),
                                       .show = std::bind_front(show_pair, pair)}),
            .if_never_triggered = remark_at(
                pair.origin, fmt::format("no event matches the request of {}", pair.name), how_events_look),
            .if_overflowed =
                fmt::format("more than {} of {} can be open at once",
                            show_count(pair.upto.value_or(usual_open_requests), "request"), pair.name)};
  }

  const AuditFile& file_;
  const Specification& specification_;
  const Recipe& model_;
};

}  // namespace

std::vector<Inquiry> inquiries_of(const AuditFile& file, const Specification& specification,
                                  const Recipe& model) {
  const InquiryMaker maker(file, specification, model);
  std::vector<Inquiry> inquiries;
  if (file.start) inquiries.push_back(maker.start(*file.start));
  for (const Expression& condition : file.preconditions) inquiries.push_back(maker.precondition(condition));
  for (const Pair& pair : file.pairs)
    if (!pair.loose) inquiries.push_back(maker.unsolicited(pair));
  inquiries.push_back(maker.termination());
  for (const Pair& pair : file.pairs) inquiries.push_back(maker.answered(pair));
  return inquiries;
}

}  // namespace trawl::audit
