#include "jobs/testrun/tester.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/suite/values.hpp"
#include "model/lts/symbol.hpp"

namespace trawl::testrun {
namespace {

using Kind = suite::TestStep::Kind;

/// An adapter that has never answered is given up after so many starts, or each test would wait for it.
constexpr int most_failed_starts = 3;

bool says(const Json& reply, const char* name) {
  const Json* const member = reply.find(name);
  return member != nullptr && member->compact() == "true";
}

[[noreturn]] void malformed(const char* expected, const Json& reply) {
  throw AdapterError(fmt::format("expected a reply with {}, got {:.200}", expected, reply.compact()));
}

iolts::Value reported_value(const suite::Allowed& allowed, const Json& reply) {
  const auto number = [&](const Json* holder, const std::string& name) {
    const Json* const member = holder != nullptr && holder->is_object() ? holder->find(name) : nullptr;
    const auto value = member != nullptr ? suite::number_from(*member) : std::nullopt;
    if (!value)
      malformed(holder == &reply ? "a number in \"utility\""
                                 : fmt::format("a number for \"{}\" in \"resources\"", name).c_str(),
                reply);
    return *value;
  };
  if (allowed.relation == iolts::Relation::ioco_u) return {number(&reply, "utility")};
  iolts::Value value;
  for (const std::string& resource : allowed.resources)
    value.push_back(number(reply.find("resources"), resource));
  return value;
}

std::optional<Objection> compare_reply(const Json& expected, const Json& reply) {
  if (expected.is_null()) return {};
  for (const auto& member : expected.object())
    if (reply.find(member.first) == nullptr) malformed(('"' + member.first + '"').c_str(), reply);
  const auto found = suite::difference(expected, reply, suite::Lists::sets);
  return found ? std::optional(Objection{Outcome::fail, *found}) : std::nullopt;
}

std::string expectation(const suite::TestStep& step) {
  if (step.kind == Kind::input) return fmt::format("to give ?{}", step.label);
  return step.kind == Kind::output ? '!' + step.label : "delta";
}

}  // namespace

Tester::~Tester() {
  const bool interrupted =
      options_.interrupt != nullptr && options_.interrupt->load(std::memory_order_relaxed);
  if (adapter_ && !interrupted) adapter_->quit(options_.reply);
}

Json Tester::acknowledged(const std::string& request) {
  Json reply = adapter_->ask(request, options_.reply);
  // A contract's adapter answers a reset with its verdict instead.
  if (!says(reply, "ok") && reply.find("verdict") == nullptr) malformed("\"ok\":true", reply);
  return reply;
}

Json Tester::ask_for(const std::string& step, const std::string& request) {
  try {
    return adapter_->ask(request, options_.reply);
  } catch (const AdapterError& error) {
    trace_.push_back(step);
    throw AdapterError(fmt::format("{}, at {}", error.what(), step));
  }
}

void Tester::start() {
  if (failed_starts_ == most_failed_starts) throw AdapterError(start_failure_);
  adapter_.emplace(options_.command, options_.streams, options_.interrupt);
  try {
    acknowledged(R"({"op":"hello","version":1})");
    has_greeted_ = true;
  } catch (const AdapterError& error) {
    if (!has_greeted_) ++failed_starts_;
    start_failure_ = error.what();
    throw;
  }
}

TestResult Tester::attempt(const std::string& id, const std::function<std::optional<Objection>()>& body,
                           const std::string& start_time) {
  const auto began = std::chrono::steady_clock::now();
  trace_.clear();
  last_label_.clear();
  step_ = 0;
  std::optional<Objection> objection;
  try {
    adapter_ ? adapter_->require_silence() : start();
    Json::Object reset{{"op", "reset"}, {"test", id}};
    if (!start_time.empty()) reset.emplace_back("ts", start_time);
    reset_reply_ = acknowledged(Json(std::move(reset)).compact());
    objection = body();
  } catch (const AdapterError& error) {
    objection = {Outcome::error, error.what()};
  }

  TestResult result{id};
  std::string errors = adapter_ ? adapter_->take_errors() : "";
  if (objection)
    result = {id,
              objection->outcome,
              0,
              step_,
              std::move(objection->message),
              std::move(trace_),
              std::move(errors)};
  if (result.outcome == Outcome::error) adapter_.reset();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return result;
}

Observed Tester::seen(Json reply) {
  Observed observed{{}, std::move(reply)};
  if (const Json* const output = observed.reply.find("out"); output != nullptr && output->is_string())
    observed.output = output->string();
  else if (!says(observed.reply, "quiet"))
    malformed("a string in \"out\", or \"quiet\":true", observed.reply);
  last_label_ = observed.output.value_or(std::string(iolts::delta_label));
  trace_.push_back(observed.display());
  return observed;
}

std::optional<Observed> Tester::stimulate(const std::string& label) {
  ++step_;
  Json reply = ask_for('?' + label, fmt::format(R"({{"op":"input","label":{}}})", Json(label).compact()));
  if (const Json* const output = reply.find("out"); output != nullptr && !output->is_null())
    return seen(std::move(reply));
  if (!says(reply, "ok")) malformed("\"ok\":true, or \"out\"", reply);
  last_label_ = label;
  trace_.push_back('?' + label);
  return {};
}

Observed Tester::observe() {
  ++step_;
  const Milliseconds quiet = options_.quiet_for(last_label_);
  return seen(adapter_->ask(fmt::format(R"({{"op":"observe","timeout_ms":{}}})", quiet.count()),
                            quiet + options_.reply));
}

void Tester::offer(const std::string& name, const Json& change) {
  ++step_;
  const Json request = Json::Object{{"op", "exchange"}, {"name", name}, {"change", change}};
  const Json reply = ask_for(fmt::format("(offer {})", name), request.compact());
  const Json* const accepted = reply.find("accepted");
  if (accepted == nullptr || (accepted->compact() != "true" && accepted->compact() != "false"))
    malformed("\"accepted\": true or false", reply);
  trace_.push_back(fmt::format("(offer {}: {})", name, accepted->boolean() ? "accepted" : "refused"));
}

std::optional<Objection> Tester::judge(const std::vector<suite::Allowed>& allowed,
                                       const Observed& observed) const {
  const auto display = [](const suite::Allowed& one) {
    return one.label == iolts::delta_label ? one.label : '!' + one.label;
  };
  const auto match = std::ranges::find(allowed, observed.display(), display);
  if (match == allowed.end()) {
    std::string expected;
    for (const suite::Allowed& one : allowed) expected += (expected.empty() ? "" : " or ") + display(one);
    return Objection{Outcome::fail, fmt::format("expected {}, got {}", expected, observed.display())};
  }
  if (match->bounds.empty()) return {};
  const iolts::Value value = reported_value(*match, observed.reply);
  if (iolts::is_enough(value, match->bounds, compare_)) return {};
  return Objection{Outcome::fail,
                   fmt::format("at {}, expected {} of {}, got {}", observed.display(),
                               match->relation == iolts::Relation::ioco_u ? "a utility" : "resources",
                               iolts::show_bounds(match->bounds, compare_, match->resources),
                               iolts::show(value, match->resources))};
}

std::optional<Objection> Tester::compare_snapshot(const Json& expected, const Json::Array& others,
                                                  bool others_unknown) {
  if (expected.is_null()) return {};
  Json::Array names;
  for (const auto& member : expected.object()) names.emplace_back(member.first);
  const Json reply =
      adapter_->ask(Json(Json::Object{{"op", "state"}, {"vars", names}}).compact(), options_.reply);
  const Json* const state = reply.find("state");
  if (state == nullptr || !state->is_object()) malformed("an object in \"state\"", reply);
  const auto differs = [&](const Json& from) {
    return suite::difference(from, *state, suite::Lists::ordered);
  };
  const std::optional<std::string> found = differs(expected);
  if (!found) return {};
  const bool allowed =
      others_unknown || std::ranges::any_of(others, [&](const Json& other) { return !differs(other); });
  return Objection{allowed ? Outcome::inconclusive : Outcome::fail, *found};
}

std::optional<Objection> Tester::perform(const suite::TestStep& step) {
  if (step.kind == Kind::offer) {
    offer(step.label, step.sent);
    return {};
  }
  if (step.kind == Kind::request) {
    ++step_;
    trace_.push_back(step.sent.compact());
    return compare_reply(step.expected, adapter_->ask(trace_.back(), options_.reply));
  }

  if (const std::optional<Observed> observed = step.kind == Kind::input ? stimulate(step.label) : observe()) {
    if (auto objection = step.allowed ? judge(*step.allowed, *observed) : std::nullopt) return objection;
    const bool on_the_line = step.kind == Kind::observe || (step.kind == Kind::quiet && !observed->output) ||
                             (step.kind == Kind::output && observed->output == step.label);
    if (!on_the_line) {
      const bool allowed = step.allowed || step.others_unknown ||
                           (observed->output ? std::ranges::count(step.other_outputs, *observed->output) != 0
                                             : step.may_be_quiet);
      return Objection{allowed ? Outcome::inconclusive : Outcome::fail,
                       fmt::format("expected {}, got {}", expectation(step),
                                   observed->output ? observed->display() : "silence")};
    }
  }
  return compare_snapshot(step.expected, step.other_snapshots, step.others_unknown);
}

std::optional<Objection> Tester::close(const suite::TestStep& step) {
  std::optional<Objection> objection = perform(step);
  if (objection && objection->outcome == Outcome::inconclusive && !step.others_unknown) return {};
  if (objection) objection->message = "after the last step, " + objection->message;
  return objection;
}

TestResult Tester::run(const suite::TestCase& test) {
  return attempt(
      test.id,
      [&] {
        std::optional<Objection> objection = compare_reply(test.expected, reset_reply_);
        if (!objection) objection = compare_snapshot(test.init, {}, false);
        for (auto step = test.steps.begin(); !objection && step != test.steps.end(); ++step)
          objection = perform(*step);
        return !objection && test.then ? close(*test.then) : objection;
      },
      test.start);
}

}  // namespace trawl::testrun
