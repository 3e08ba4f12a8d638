// The order of attack: a snapshot proof, short unrollings, the unrolling that would be a proof, and last the
// explicit search, which is by far the slowest wherever one of the others applies.

#include "toolkits/tropos/requirement_attack.hpp"

#include <fmt/core.h>

#include "engine/cycles/cycles.hpp"
#include "engine/runtime/thread_pool.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/watchdog.hpp"
#include "lang/tropos/evaluator.hpp"
#include "lang/tropos/solve/tableau.hpp"

namespace trawl::tropos {
namespace {

constexpr std::size_t unrolling_without_threshold = 32;
constexpr std::uint64_t usual_state_budget = 2'000;

bool allows(const Attack& attack, Method method) {
  return attack.method == Method::automatic || attack.method == method;
}

/// Takes the scenario only if the evaluator does.
Answer with_scenario(const Problem& problem, const Question& question, std::string method, Scenario scenario,
                     const GiveUp& give_up) {
  const bool is_shown =
      question.kind >= Question::Kind::assertion && question.kind <= Question::Kind::obligation;
  if (is_shown) scenario = spread_out(problem, question.goal, std::move(scenario), give_up);
  const std::string objection = objection_to(problem, question, scenario);
  if (!objection.empty())
    return {.doubt = fmt::format("{} gave a scenario that is wrong, as {}; this is a fault in trawl", method,
                                 objection)};
  return {std::move(method), std::move(scenario)};
}

Answer answer_by_sat(const Attack& attack, const Question& question, const GiveUp& give_up) {
  const Problem& problem = *attack.problem;
  if (allows(attack, Method::snapshot) && refuted_by_snapshot(problem, question.goal, give_up))
    return {"snapshot proof"};
  if (!allows(attack, Method::unrolling))
    return {.doubt = attack.method == Method::snapshot ? "no snapshot proof exists" : ""};
  const std::optional<std::size_t> threshold = problem.threshold(question);
  const std::size_t longest =
      std::min(threshold.value_or(SIZE_MAX),
               attack.longest_unrolling.value_or(threshold.value_or(unrolling_without_threshold)));
  std::size_t covered = 0;
  while (covered < longest) {
    // A step that falls just short of the longest would cost nearly as much.
    const std::size_t length = 3 * covered >= longest ? longest : std::max<std::size_t>(1, 2 * covered);
    Unrolled found = unroll(problem, question.goal, length, give_up);
    if (!found.is_decided) break;
    const std::string method = "unrolling to " + show_count(covered = length, "state");
    if (found.scenario) return with_scenario(problem, question, method, std::move(*found.scenario), give_up);
    if (length == threshold) return {method + ", which is the threshold"};
  }
  return {.doubt = fmt::format("no scenario of up to {} comes to rest", show_count(covered, "state"))};
}

void answer_by_search(const CheckContext& context, const Problem& problem, const Question& question,
                      const GiveUp& give_up, Answer& answer, std::vector<SearchReport>& searches) {
  const std::unique_ptr<Model> tableau = make_tableau(problem, question.goal, give_up);
  SearchRun run(context.session, *tableau, question.name);
  engine::SearchOptions& options = run.options();
  options.checkpoint.reset();
  if (options.max_states == 0) options.max_states = usual_state_budget;
  const auto [found, lasso] = engine::search_cycles(*tableau, context.session.exchange(), options);
  searches.push_back(run.finish(found));
  const std::optional<engine::Finding>& rest = found.findings[engine::Fault::violation];
  const std::string method = "explicit search of " + show_count(found.states, "state");
  if (rest || lasso)
    answer = with_scenario(
        problem, question, method,
        scenario_of(problem, *make_tableau(problem, question.goal, {}), rest ? rest->path : *lasso), {});
  else if (found.complete && found.exact && found.stop == engine::Stop::none)
    answer = {method};
  else
    answer.doubt += (answer.doubt.empty() ? "the " : ", and the ") + method + " did not finish";
}

}  // namespace

Json to_json(const Scenario& scenario) {
  Json::Array states;
  for (const std::vector<bool>& state : scenario.states) {
    std::string digits;
    for (const bool bit : state) digits += bit ? '1' : '0';
    states.emplace_back(digits);
  }
  return Json::Object{{"bits", std::move(states)}, {"loop", scenario.loop}};
}

Scenario scenario_from(const Json& json, std::size_t bits) {
  Scenario scenario{.loop = json["loop"].count()};
  for (const std::string& digits : json["bits"].strings()) {
    if (digits.size() != bits) throw JsonError("its states have another size");
    scenario.states.emplace_back();
    for (const char digit : digits) scenario.states.back().push_back(digit == '1');
  }
  if (scenario.loop >= scenario.states.size()) throw JsonError("its loop starts after its last state");
  return scenario;
}

std::vector<Answer> answer_all(const CheckContext& context, const Attack& attack,
                               const std::vector<const Question*>& questions,
                               std::vector<SearchReport>& searches) {
  Session& session = context.session;
  engine::Exchange& exchange = session.exchange();
  const Problem& problem = *attack.problem;
  static_cast<void>(session.search_options());
  const GiveUp give_up = [deadline = session.deadline()] {
    return interrupt_flag() || Watchdog::memory_is_short() ||
           (deadline && std::chrono::steady_clock::now() >= *deadline);
  };

  std::vector<Answer> answers(questions.size());
  const auto ranks = static_cast<std::size_t>(exchange.size());
  std::atomic<std::size_t> next =
      static_cast<std::size_t>(exchange.rank());  // relaxed: it only deals out numbers
  engine::ThreadPool(static_cast<unsigned>(session.result().threads)).run([&](unsigned) {
    for (std::size_t i = 0; (i = next.fetch_add(ranks, std::memory_order_relaxed)) < questions.size();) {
      session.console().progress(
          fmt::format("question {} of {}: {}", i + 1, questions.size(), questions[i]->name));
      answers[i] = answer_by_sat(attack, *questions[i], give_up);
    }
  });
  session.console().clear_progress();

  for (std::size_t i = 0; i < answers.size(); ++i) {
    Answer& answer = answers[i];
    std::string text =
        Json(Json::Array{answer.method, answer.doubt, answer.scenario ? to_json(*answer.scenario) : Json()})
            .compact();
    exchange.broadcast_text(text, static_cast<int>(i % ranks));
    const Json::Array parts = Json::parse(text).array();
    answer = {parts[0].string(),
              parts[2].is_null() ? std::nullopt
                                 : std::optional(scenario_from(parts[2], problem.world.terms.bits())),
              parts[1].string()};
    // A warning is not worth a search.
    const Question::Kind kind = questions[i]->kind;
    if (!answer.method.empty() || kind == Question::Kind::premise || kind == Question::Kind::step) continue;
    if (session.stop_due() != engine::Stop::none)
      answer.doubt += answer.doubt.empty() ? "the run was stopped" : ", and then the run was stopped";
    else if (allows(attack, Method::explicit_search))
      answer_by_search(context, problem, *questions[i], give_up, answer, searches);
  }
  return answers;
}

}  // namespace trawl::tropos
