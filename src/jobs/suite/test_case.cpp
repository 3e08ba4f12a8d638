#include "jobs/suite/test_case.hpp"

#include <fmt/core.h>

#include "jobs/suite/steps.hpp"
#include "jobs/suite/values.hpp"

namespace trawl::suite {
namespace {

iolts::Rational bound_from(const Json& json) {
  if (const auto number = number_from(json)) return *number;
  throw JsonError(fmt::format("the bound {} is no number", json.compact()));
}

Allowed allowed_from(const std::string& label, const Json::Array& bounds) {
  Allowed allowed{label};
  if (bounds.empty()) return allowed;
  allowed.relation = bounds.front().is_object() ? iolts::Relation::ioco_r : iolts::Relation::ioco_u;
  if (allowed.relation == iolts::Relation::ioco_r)
    for (const auto& member : bounds.front().object()) allowed.resources.push_back(member.first);
  for (const Json& bound : bounds) {
    iolts::Value& value = allowed.bounds.emplace_back();
    if (allowed.relation == iolts::Relation::ioco_u) value.push_back(bound_from(bound));
    for (const std::string& resource : allowed.resources) value.push_back(bound_from(bound[resource]));
  }
  return allowed;
}

}  // namespace

TestStep TestStep::from(const Json& json) {
  TestStep step;
  int actions = 0;
  const auto act = [&](Kind kind, std::string label = {}) {
    ++actions;
    step.kind = kind;
    step.label = std::move(label);
  };
  for (const auto& [name, value] : json.object()) {
    if (name == "in" || name == "out" || name == "exchange") {
      act(name == "in" ? Kind::input : name == "out" ? Kind::output : Kind::offer, value.string());
    } else if (name == "quiet" || name == "observe") {
      if (value.boolean()) act(name == "quiet" ? Kind::quiet : Kind::observe);
    } else if (name == "request") {
      act(Kind::request, value["op"].string());
      step.sent = value;
    } else if (name == "change") {
      step.sent = value.object();
    } else if (name == "state" || name == "expect") {
      step.expected = value.object();
    } else if (name == "alt") {
      step.other_outputs = value.strings();
    } else if (name == "alt_state") {
      step.other_snapshots = value.array();
    } else if (name == "alt_quiet" || name == "alt_unknown") {
      (name == "alt_quiet" ? step.may_be_quiet : step.others_unknown) = value.boolean();
    } else if (name == "allow") {
      step.allowed.emplace();
      for (const auto& [label, bounds] : value.object())
        step.allowed->push_back(allowed_from(label, bounds.array()));
    }
  }
  if (actions != 1) throw JsonError("expected just one of in, out, quiet, observe, exchange and request");
  if (step.kind == Kind::observe && !step.allowed) throw JsonError("\"allow\" is missing");
  if (step.kind == Kind::offer && step.sent.is_null()) throw JsonError("\"change\" is missing");
  return step;
}

TestCase TestCase::parse(std::string_view line) {
  const Json json = Json::parse(line);
  const Json* const id = json.find("id");
  TestCase test{id != nullptr ? id->string() : TestId::of(line).text()};
  if (const Json* const init = json.find("init")) test.init = init->object();
  if (const Json* const start = json.find("start")) test.start = start->string();
  if (const Json* const expected = json.find("expect")) test.expected = expected->object();
  if (const Json* const then = json.find("then")) test.then = TestStep::from(*then);
  for (const Json& step : json["steps"].array()) {
    try {
      test.steps.push_back(TestStep::from(step));
    } catch (const JsonError& error) {
      throw JsonError(fmt::format("step {}: {}", test.steps.size() + 1, error.what()));
    }
  }
  return test;
}

}  // namespace trawl::suite
