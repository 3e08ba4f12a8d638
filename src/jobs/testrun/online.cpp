#include "jobs/testrun/online.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "engine/net/collectives.hpp"
#include "jobs/suite/writer.hpp"
#include "jobs/testrun/results.hpp"

namespace trawl::testrun {
namespace {

using iolts::Configurations;
using iolts::Symbol;

/// A run, as a test that can be replayed.
struct Run {
  std::vector<Action> actions;
  /// Before each action, a hash of where the specification may be.
  std::vector<std::uint64_t> sets;
  std::string identities;
  std::string steps;
  TestResult result;

  void add(Action action, const Symbol& symbol) {
    actions.push_back(action);
    identities += Symbol::identity(symbol.encode());
    steps += suite::step_json(symbol) + ',';
  }
};

/// Follows the specification while one adapter runs.
class OnlineTester {
 public:
  OnlineTester(const iolts::System& system, const OnlineOptions& options, const AdapterOptions& adapter)
      : options_(options),
        configurations_(system),
        chooser_(configurations_, options.strategy),
        tester_(adapter, options.compare) {}

  Run explore(std::uint64_t seed, std::uint64_t number) {
    name_ = fmt::format("online-{}-{}", seed, number);
    chooser_.start_run(suite::TestId::of(name_).low);
    return play([&](std::size_t done) -> std::optional<Action> {
      // Where only silence may follow, one more look shows an output too many.
      if (done == options_.steps && !just_quiet_ && must_be_quiet()) return Action{};
      if (done >= options_.steps) return {};
      // A run ends with a look at what its last input has caused.
      return done + 1 == options_.steps ? Action{} : chooser_.choose(present_, steps_, just_quiet_);
    });
  }

  /// Deletes stretches of the failing run, as long as what is left still fails.
  Run shrink(Run failing) {
    std::uint64_t tries = 0;
    const auto fails_without = [&](std::size_t at, std::size_t width) {
      if (++tries > options_.shrink) return false;
      Run shorter = play([&](std::size_t done) {
        const std::size_t next = done < at ? done : done + width;
        return next < failing.actions.size() ? std::optional(failing.actions[next]) : std::nullopt;
      });
      if (shorter.result.outcome != Outcome::fail) return false;
      failing = std::move(shorter);
      return true;
    };
    const auto may_try = [&](std::size_t end) {
      return end < failing.actions.size() && tries < options_.shrink;
    };

    for (std::size_t before = SIZE_MAX; failing.actions.size() < before;) {
      before = failing.actions.size();
      // First the cycles of the specification, longest first: without one, the rest is still its trace.
      for (std::size_t at = 0; may_try(at); ++at)
        for (std::size_t end = failing.actions.size() - 1; end > at; --end)
          if (may_try(end) && failing.sets[end] == failing.sets[at] && fails_without(at, end - at)) break;
      for (std::size_t width = failing.actions.size() - 1; width > 0;
           width = width > narrow ? (width + 1) / 2 : width - 1)
        for (std::size_t at = 0; may_try(at + width);)
          if (!fails_without(at, width)) at += width > narrow ? width / 2 : 1;
    }
    return failing;
  }

 private:
  /// Up to this width, every stretch is tried.
  static constexpr std::size_t narrow = 8;

  bool must_be_quiet() const {
    return std::ranges::none_of(steps_, [this](const Configurations::Step& step) {
      return configurations_.symbol(step.symbol).kind == Symbol::Kind::output;
    });
  }

  Run play(const std::function<std::optional<Action>(std::size_t done)>& next) {
    Run run;
    run.result = tester_.attempt(name_, [&]() -> std::optional<Objection> {
      enter(configurations_.initial(), false);
      while (const std::optional<Action> action = next(run.actions.size()))
        if (auto objection = perform(*action, run)) return objection;
      return {};
    });
    run.result.id = run.actions.empty() ? name_ : suite::TestId::of(run.identities).text();
    return run;
  }

  void enter(Configurations::Set set, bool by_quiescence) {
    present_ = std::move(set);
    configurations_.trim(&present_);
    closed_ = configurations_.closure(present_);
    steps_ = configurations_.steps(closed_, true);
    just_quiet_ = by_quiescence;
  }

  std::optional<Objection> perform(Action action, Run& run) {
    std::uint64_t& set = run.sets.emplace_back();
    for (const Configurations::Id id : closed_)
      set += std::hash<std::string_view>()(configurations_.bytes(id));
    if (action.kind == Action::Kind::offer) {
      const iolts::Exchange& exchange = configurations_.system().menu()[action.index];
      const std::string change = suite::offered_change(configurations_.system(), exchange);
      const Symbol symbol{.label = exchange.name, .kind = Symbol::Kind::offer, .detail = change};
      run.add(action, symbol);
      tester_.offer(exchange.name, Json::parse(suite::step_json(symbol))["change"]);
      just_quiet_ = false;
      return {};
    }

    const bool stimulates = action.kind == Action::Kind::stimulate;
    auto step = std::ranges::find(steps_, action.index, &Configurations::Step::symbol);
    if (stimulates && step == steps_.end())
      return Objection{Outcome::inconclusive, "the specification has no such trace"};
    const std::string allowed = suite::allowance(configurations_, steps_, options_.relation);
    Symbol symbol = stimulates ? configurations_.symbol(action.index) : Symbol{.kind = Symbol::Kind::observe};
    symbol.detail = allowed;

    // The step is logged as it was meant, unless it goes well: then as it happened.
    const std::pair sizes(run.identities.size(), run.steps.size());
    run.add(action, symbol);
    if (const auto observed = stimulates ? tester_.stimulate(std::string(symbol.label)) : tester_.observe()) {
      const suite::TestStep logged = suite::TestStep::from(Json::parse(suite::step_json(symbol)));
      if (auto objection = tester_.judge(*logged.allowed, *observed)) return objection;
      step = std::ranges::find(steps_, observed->display(), [&](const Configurations::Step& one) {
        return configurations_.symbol(one.symbol).display();
      });
      symbol = configurations_.symbol(step->symbol);
      symbol.detail = allowed;
      run.actions.pop_back();
      run.identities.resize(sizes.first);
      run.steps.resize(sizes.second);
      run.add({}, symbol);
    }
    chooser_.record(closed_, step->symbol);
    enter(step->targets, symbol.kind == Symbol::Kind::quiet);
    return {};
  }

  const OnlineOptions& options_;
  Configurations configurations_;
  Chooser chooser_;
  Tester tester_;
  std::string name_;
  Configurations::Set present_, closed_;
  std::vector<Configurations::Step> steps_;
  bool just_quiet_ = false;
};

class RunLog {
 public:
  RunLog(Session& session, const std::string& folder, suite::Manifest draft)
      : writer_(session.exchange(), folder, std::move(draft)) {
    writer_.begin(false);
  }

  void add(const Run& run) {
    const suite::TestId id = suite::TestId::of(run.identities);
    const std::lock_guard lock(mutex_);
    if (run.actions.empty() || !logged_.insert(id).second) return;
    std::string line;
    suite::begin_test(line, id);
    suite::begin_steps(line, {}, {}, {});
    suite::end_test(line += run.steps, {});
    writer_.append(line);
    writer_.count({1, run.actions.size(), id});
  }
  void finish() { writer_.finish(); }

 private:
  std::mutex mutex_;
  std::set<suite::TestId> logged_;
  suite::SuiteWriter writer_;
};

}  // namespace

int run_online(Session& session, const OnlineOptions& options, const RunnerOptions& runner) {
  const LoadedModel model = load_model(session, options.model);
  suite::ObserveOptions observe = options.observe;
  observe.strict = true;
  observe.drops_unread_resources = options.relation == iolts::Relation::ioco;
  const iolts::System system = suite::observe(session, *model.specification, session.result().model, observe);

  engine::Exchange& exchange = session.exchange();
  const std::uint64_t seed =
      exchange.reduce(options.seed.value_or(std::random_device()()), engine::Reduce::least);
  session.console().print(fmt::format("seed {}\n", seed));
  session.result().extra.emplace_back("seed", std::to_string(seed));
  std::optional<RunLog> log;
  if (!options.log.empty())
    log.emplace(session, options.log,
                suite::Manifest{.model = system.file,
                                .model_hash = meaning_key(model),
                                .options = Json::Object{{"online", true}, {"seed", std::to_string(seed)}},
                                .relation = options.relation,
                                .compare = options.compare});

  const auto ranks = static_cast<std::uint64_t>(exchange.size());
  Results results(session, (options.runs + ranks - 1) / ranks);
  std::mutex mutex;
  std::string gave_up;
  const bool interrupted = run_jobs(session, runner.jobs, [&](unsigned job, const std::atomic<bool>& stop) {
    const auto record = [&](const Run& run) {
      if (log) log->add(run);
      results.add("online", run.result);
    };
    try {
      suite::require_events(system);
      OnlineTester tester(system, options, runner.adapter);
      for (std::uint64_t number = job * ranks + static_cast<std::uint64_t>(exchange.rank());
           number < options.runs && !stop; number += runner.jobs * ranks) {
        const Run run = tester.explore(seed, number);
        if (run.result.outcome != Outcome::fail) {
          record(run);
          continue;
        }
        if (log) log->add(run);
        try {
          record(tester.shrink(run));
        } catch (...) {
          record(run);  // whatever ends the shrinking, the failure stands
          throw;
        }
        return;
      }
    } catch (const iolts::ClosureTooLarge& limit) {
      const std::lock_guard lock(mutex);
      gave_up = limit.what();
    } catch (const iolts::ModelFailure& failure) {
      throw suite::model_error(system, failure.what());
    } catch (const iolts::ArithmeticError& failure) {
      throw suite::model_error(system, failure.what());
    }
  });
  if (log) log->finish();

  gave_up = engine::least_text(exchange, gave_up);
  return results.conclude(interrupted ? "the run was interrupted" : gave_up, [&](const TestResult& result) {
    return log ? command_for(options.log, result.id, runner.adapter)
               : fmt::format("add --seed {}; with -o DIR the runs are kept as a suite", seed);
  });
}

}  // namespace trawl::testrun
