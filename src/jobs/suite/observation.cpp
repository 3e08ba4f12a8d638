#include "jobs/suite/observation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "jobs/common/native.hpp"
#include "jobs/suite/pattern.hpp"
#include "jobs/suite/values.hpp"
#include "model/factored_wrapper.hpp"
#include "model/lts/configurations.hpp"
#include "model/lts/symbol.hpp"
#include "model/lts/unread_resources.hpp"
#include "model/wrapper.hpp"

namespace trawl::suite {
namespace {

using iolts::Symbol;

/// What becomes of an event with some label.
struct Reading {
  std::string label;
  Symbol::Kind kind = Symbol::Kind::output;
  bool hidden = false;
  bool unwanted_print = false;  ///< hidden if it is a printed line
  bool classified = false;
  bool checked = false;
};

struct Lens {
  Lens(const ObserveOptions& given, bool labels_are_marked)
      : options(given),
        marked(labels_are_marked),
        hide(given.hide, "--hide"),
        input(given.input, "--input"),
        output(given.output, "--output"),
        check_on(given.check_on, "--check-on") {
    std::vector<std::string> filters;
    for (const std::string& source : given.observe) {
      if (source == "print" || source.starts_with("print="))
        filters.push_back(source.substr(std::min(source.size(), std::string_view("print=").size())));
      else
        events.add(source);
    }
    events.prints = given.observe.empty() || !filters.empty();
    prints = Patterns(filters, "--observe print");
  }

  [[nodiscard]] Reading read(std::string_view raw) const {
    const std::string label = as_utf8(raw);
    const bool has_mark = marked && (label.starts_with('?') || label.starts_with('!'));
    const bool is_input = has_mark ? label.starts_with('?') : input.match(label);
    return {.label = label.substr(has_mark ? 1 : 0),
            .kind = is_input ? Symbol::Kind::input : Symbol::Kind::output,
            .hidden = hide.match(label),
            .unwanted_print = !prints.empty() && !prints.match(label),
            .classified = has_mark || is_input || output.match(label),
            .checked = !options.check.empty() && (check_on.empty() || check_on.match(label))};
  }

  ObserveOptions options;
  bool marked;
  Patterns hide, input, output, check_on, prints;
  Observation events;
};

class ObservingStepper : public WrappingStepper {
 public:
  ObservingStepper(const Model& model, const Lens& lens)
      : WrappingStepper(model.stepper()), describer_(model.describer()), lens_(lens) {}

  Expansion expand(StateView state, Successors& out) override {
    edges_.clear();
    const Expansion expansion = inner().expand(state, edges_);
    copy_edges(state, true, out);
    return expansion;
  }

  FactoredStepper* factored() override {
    if (FactoredStepper* const parts = inner().factored(); parts != nullptr && !parts_)
      parts_.emplace(*parts, *this);
    return parts_ ? &*parts_ : nullptr;
  }

 private:
  static constexpr std::size_t most_readings = 100'000;

  class ObservingParts final : public WrappingFactoredStepper {
   public:
    ObservingParts(FactoredStepper& parts, ObservingStepper& whole)
        : WrappingFactoredStepper(parts), whole_(whole) {}

    void steps(StateView state, std::uint32_t actor, std::optional<Parts> chosen, Successors& out) override {
      whole_.edges_.clear();
      inner().steps(state, actor, chosen, whole_.edges_);
      whole_.copy_edges(state, false, out);
    }
    Expansion ending(StateView state, Successors& out) override {
      whole_.edges_.clear();
      const Expansion expansion = inner().ending(state, whole_.edges_);
      whole_.copy_edges(state, false, out);
      return expansion;
    }

   private:
    ObservingStepper& whole_;
  };

  /// `are_all` says that these are all edges of the state, which a Describer can tell of.
  void copy_edges(StateView source, bool are_all, Successors& out) {
    for (std::uint32_t choice = 0; choice < edges_.size(); ++choice) {
      const Edge& edge = edges_.edges()[choice];
      Edge& copy = copy_edge(edge, edges_.target(edge), out);
      // A flag leaves the state to expand().
      if (edge.events_size != 0 && edge.has_target() && !add_symbols(source, choice, are_all, out))
        copy.flags |= edge_flag::error;
    }
  }

  /// False if that needs the Describer, and may not.
  bool add_symbols(StateView source, std::uint32_t choice, bool may_describe, Successors& out) {
    if (readings_.size() > most_readings) readings_.clear();
    const Edge& edge = edges_.edges()[choice];
    std::vector<std::pair<const Reading*, std::uint32_t>> kept;
    std::optional<std::string> printed;
    for (const Event& event : edges_.events(edge)) {
      const auto [entry, is_new] = readings_.try_emplace(std::string(event.label));
      if (is_new) entry->second = lens_.read(event.label);
      const Reading& reading = entry->second;
      if (!may_describe && (reading.checked || (reading.unwanted_print && has_other_events()))) return false;
      if (!reading.hidden && !(reading.unwanted_print && was_printed(event.label, source, choice, printed)))
        kept.emplace_back(&reading, event.actor);
    }
    for (const auto& entry : kept) {
      const Reading& reading = *entry.first;
      std::string snapshot;
      if (reading.checked && &entry == &kept.back())
        snapshot =
            Json(snapshot_of(describer_->variables(edges_.target(edge)), lens_.options.check)).compact();
      const std::uint32_t actor = lens_.options.by_process ? entry.second : 0;
      out.add_event({Symbol{reading.label, reading.kind, snapshot, {}, actor}.encode(), entry.second});
    }
    return true;
  }

  [[nodiscard]] bool has_other_events() const {
    return !lens_.events.channels.empty() || !lens_.events.changes.empty();
  }

  /// An event does not say where it comes from, so among others a printed line is known by the step's output.
  /// `printed` holds the lines that no event has claimed yet.
  bool was_printed(std::string_view label, StateView source, std::uint32_t choice,
                   std::optional<std::string>& printed) {
    if (!has_other_events()) return true;
    if (!printed) printed = '\n' + describer_->step(source, choice).output + '\n';
    const std::size_t at = printed->find(fmt::format("\n{}\n", label));
    if (at != std::string::npos) printed->erase(at, label.size() + 1);
    return at != std::string::npos;
  }

  std::unique_ptr<Describer> describer_;
  const Lens& lens_;
  Successors edges_;
  std::unordered_map<std::string, Reading> readings_;
  std::optional<ObservingParts> parts_;
};

class ObservedModel : public WrappingModel {
 public:
  ObservedModel(std::shared_ptr<const Model> model, Lens lens)
      : WrappingModel(std::move(model)), lens_(std::move(lens)) {}

  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<ObservingStepper>(inner(), lens_);
  }
  StateLayout layout() const override { return inner().layout(); }

 private:
  Lens lens_;
};

/// A thread has two such memories at most, and all threads together get this share of the rank's.
constexpr std::uint64_t share_for_sets = 8;

std::size_t memory_for_sets(Session& session) {
  const engine::SearchOptions& chosen = session.options().search;
  const std::uint64_t memory =
      chosen.memory != 0 ? chosen.memory : engine::default_memory(session.exchange());
  const unsigned threads = chosen.threads != 0 ? chosen.threads : engine::default_threads(session.exchange());
  return std::min(memory / share_for_sets / 2 / threads, std::uint64_t{512} << 20);
}

void list_labels(iolts::System& system, const Lens& lens) {
  std::set<std::string> inputs, outputs;
  for (const iolts::Automaton::Label& label : system.automaton->labels) {
    const Reading reading = lens.read(label.text);
    if (reading.hidden || reading.unwanted_print) continue;
    (reading.kind == Symbol::Kind::input ? inputs : outputs).insert(reading.label);
    if (!lens.options.strict) continue;
    const Place place{system.automaton->file, label.line};
    if (!reading.classified)
      throw InputError({.place = place,
                        .message = fmt::format("'{}' is neither an input nor an output", label.text),
                        .hint = "start it with ? or !, or match it with --input, --output or --hide"});
    if (inputs.contains(reading.label) && outputs.contains(reading.label) && !system.automaton->is_mealy)
      throw InputError({place, fmt::format("'{}' is both an input and an output", reading.label)});
  }
  system.inputs.assign(inputs.begin(), inputs.end());
  system.outputs.assign(outputs.begin(), outputs.end());
}

}  // namespace

std::string as_utf8(std::string_view label) {
  const auto is_plain = [](unsigned char c) { return c != 0 && c < 0x80; };
  if (std::ranges::all_of(label, is_plain) ||
      (label.find('\0') == std::string_view::npos && Json::parse(Json(label).compact()).string() == label))
    return std::string(label);
  std::string escaped;
  for (const char c : label)
    escaped += is_plain(c) ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  return escaped;
}

iolts::System observe(Session& session, const Specification& specification, const std::string& file,
                      const ObserveOptions& options, Request request, const iolts::System* trading_like) {
  iolts::System system{.file = file,
                       .automaton = specification.explicit_automaton(),
                       .tolerates_errors = options.tolerate_errors,
                       .max_closure = options.max_closure,
                       .memory_for_sets = memory_for_sets(session)};
  Lens lens(options, system.automaton != nullptr);
  request.events = lens.events;
  if (!options.check.empty()) request.reductions = {};  // they could forget the values
  std::shared_ptr<const Model> model = interpreted_model(session, specification, request);

  if (trading_like != nullptr) {
    const auto or_plain = [](const iolts::System& of) {
      return of.automaton ? of.automaton
                          : std::make_shared<const iolts::Automaton>(iolts::Automaton{of.file});
    };
    if (!system.resources().empty() || !trading_like->resources().empty()) {
      system.automaton = std::make_shared<const iolts::Automaton>(
          iolts::trading_like(*or_plain(system), *or_plain(*trading_like)));
      model = iolts::make_model(system.automaton);
    }
  }
  if (options.drops_unread_resources && !system.resources().empty())
    model = iolts::make_model(
        std::make_shared<const iolts::Automaton>(iolts::without_unread_resources(*system.automaton)));
  if (!system.menu().empty() && !options.hide.empty())
    throw InputError("--hide would change where exchanges are possible", "write tau in the model");
  if (system.automaton) list_labels(system, lens);
  static_cast<void>(initial_snapshot(*model, options.check));  // a wrong name fails here, not in a search
  system.model = std::make_shared<ObservedModel>(std::move(model), std::move(lens));
  return system;
}

Json initial_snapshot(const Model& model, const std::vector<std::string>& check) {
  Json snapshot;
  if (check.empty()) return snapshot;
  Successors starts;
  model.stepper()->initial_states(starts);
  const auto describer = model.describer();
  for (const Edge& edge : starts.edges()) {
    if (!edge.has_target()) continue;
    const Json own = snapshot_of(describer->variables(starts.target(edge)), check);
    if (!snapshot.is_null() && own.compact() != snapshot.compact()) return {};
    snapshot = own;
  }
  return snapshot;
}

void leave_memory_for_sets(engine::SearchOptions& options) {
  options.memory -= options.memory / share_for_sets;
}

InputError model_error(const iolts::System& system, const std::string& message) {
  return InputError(
      {.message = message,
       .hint = system.automaton ? "" : "`trawl check` shows the run; --errors ignore goes past it"});
}

void require_events(const iolts::System& system) {
  if (system.automaton) return;
  iolts::Configurations graph(system);
  if (graph.steps(graph.closure(graph.initial()), false).empty())
    throw InputError(
        {.place = {system.file},
         .message = "no run of the specification has an event, so there is nothing to compare",
         .hint = "choose events with --observe print, --observe chan=NAME or --observe change=VARIABLE"});
}

void require_same_directions(const iolts::System& a, const iolts::System& b) {
  for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)})
    for (const std::string& input : one->inputs)
      // A Mealy machine may have a name in both of its alphabets.
      if (std::ranges::binary_search(other->outputs, input) &&
          !std::ranges::binary_search(other->inputs, input) &&
          !std::ranges::binary_search(one->outputs, input))
        throw InputError(
            fmt::format("'{}' is an input of {} and an output of {}", input, one->file, other->file));
}

}  // namespace trawl::suite
