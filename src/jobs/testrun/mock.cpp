#include "jobs/testrun/mock.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/suite/steps.hpp"
#include "jobs/suite/values.hpp"

namespace trawl::testrun {

using iolts::Configurations;
using iolts::Symbol;

Mock::Mock(iolts::System system, std::uint64_t seed)
    : system_(std::move(system)),
      configurations_(system_),
      describer_(system_.model->describer()),
      seed_(seed) {
  present_ = configurations_.initial();
  random_.seed(seed);
}

std::string Mock::answer(std::string_view request) {
  try {
    configurations_.trim(&present_);
    return Json(dispatch(Json::parse(request))).compact();
  } catch (const std::runtime_error& error) {
    return Json(Json::Object{{"error", error.what()}}).compact();
  }
}

Json::Object Mock::dispatch(const Json& request) {
  const std::string& op = request["op"].string();
  if (op == "input") return input(request["label"].string());
  if (op == "observe") return emit_one_of(steps(true));
  if (op == "state") return snapshot(request["vars"].strings());
  if (op == "exchange") return {{"accepted", trade(request["change"])}};
  if (op == "reset") {
    const Json* const test = request.find("test");
    reset(test != nullptr ? test->compact() : "");
  } else if (op == "quit") {
    has_quit_ = true;
  } else if (op != "hello") {
    throw JsonError(fmt::format("this model has no request '{}'", op));
  } else if (const Json* const version = request.find("version");
             version != nullptr && version->integer() != 1) {
    throw JsonError("only version 1 of the protocol is known");
  }
  return {{"ok", true}};
}

void Mock::reset(const std::string& test) {
  // A test goes the same way whichever tests came before it, and another way when it is tried again.
  repeats_ = test == test_ ? repeats_ + 1 : 0;
  test_ = test;
  random_.seed(suite::TestId::of(fmt::format("{} {} {}", seed_, repeats_, test)).low);
  present_ = configurations_.initial();
}

std::vector<Mock::Step> Mock::steps(bool with_quiescence) {
  return configurations_.steps(configurations_.closure(present_, Configurations::Silence::tau_only),
                               with_quiescence);
}

template <class View>
Json Mock::settle_on(const View& view) {
  std::ranges::sort(present_, {}, [&](Configurations::Id id) { return configurations_.bytes(id); });
  Json drawn = view(present_.at(random_() % present_.size()));
  const std::string text = drawn.compact();
  std::erase_if(present_, [&](Configurations::Id id) { return Json(view(id)).compact() != text; });
  return drawn;
}

Json::Object Mock::input(const std::string& label) {
  std::vector<Step> possible = steps(false);
  bool has_output = false;
  for (Step& step : possible) {
    const Symbol symbol = configurations_.symbol(step.symbol);
    has_output = has_output || symbol.is_observation();
    if (symbol.kind != Symbol::Kind::input || symbol.label != label) continue;
    present_ = std::move(step.targets);
    return {{"ok", true}};
  }
  return has_output ? emit_one_of(std::move(possible)) : Json::Object{{"ok", true}};
}

Json::Object Mock::emit_one_of(std::vector<Step> observations) {
  std::erase_if(observations,
                [&](const Step& step) { return !configurations_.symbol(step.symbol).is_observation(); });
  if (observations.empty()) throw iolts::ModelFailure("the model cannot start");
  Step& step = observations[random_() % observations.size()];
  present_ = std::move(step.targets);
  Json::Object reply;
  if (step.symbol == configurations_.delta())
    reply.emplace_back("quiet", true);
  else
    reply.emplace_back("out", configurations_.symbol(step.symbol).label);

  if (system_.resources().empty() && !system_.has_utility()) return reply;
  const Json values = settle_on([&](Configurations::Id id) {
    const iolts::Value basket = configurations_.value(id, iolts::Relation::ioco_r);
    Json::Object resources;
    for (std::size_t i = 0; i < basket.size(); ++i)
      resources.emplace_back(system_.resources()[i], basket[i].text());
    return Json::Object{{"resources", std::move(resources)},
                        {"utility", configurations_.value(id, iolts::Relation::ioco_u).front().text()}};
  });
  reply.insert(reply.end(), values.object().begin(), values.object().end());
  return reply;
}

Json::Object Mock::snapshot(const std::vector<std::string>& names) {
  // Values are asked for when a transition is over.
  const auto is_under_way = [&](Configurations::Id id) { return configurations_.is_between_events(id); };
  if (!std::ranges::all_of(present_, is_under_way)) std::erase_if(present_, is_under_way);
  if (present_.empty()) throw iolts::ModelFailure("the model cannot start");
  return {{"state", settle_on([&](Configurations::Id id) {
             return suite::snapshot_of(describer_->variables(configurations_.state(id)), names);
           })}};
}

bool Mock::trade(const Json& change) {
  const auto names = system_.resources();
  iolts::Basket amounts(names.size());
  for (const auto& [name, amount] : change.object()) {
    const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    const auto number = suite::number_from(amount);
    if (index == names.size() || !number)
      throw JsonError(fmt::format("cannot change '{}' by {}", name, amount.compact()));
    amounts[index] = *number;
  }
  if (names.empty()) return false;

  Configurations::Set traded;
  for (const Configurations::Id id : configurations_.closure(present_, Configurations::Silence::tau_only)) {
    if (!configurations_.circle(id).quiescent) continue;
    const auto [state, basket] = iolts::Configuration::decode(configurations_.state(id));
    if (const auto after = system_.automaton->traded(state, basket, amounts))
      traded.push_back(configurations_.id_of(iolts::Configuration{state, *after}.encode()));
  }
  if (!traded.empty()) present_ = traded;
  return !traded.empty();
}

}  // namespace trawl::testrun
