#include "jobs/check/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "jobs/check/state_sample.hpp"

namespace trawl {
namespace {

/// After a limit the user is waiting, and memory may be short.
constexpr SampleBounds brief_sample{.read = 1 << 21, .described = 1 << 12, .expanded = 1 << 8};
constexpr auto time_for_brief_sample = std::chrono::milliseconds(500);
/// Enough for every value of a short.
constexpr SampleBounds full_sample{.read = 1 << 24, .described = 1 << 17, .expanded = 1 << 11};

constexpr std::size_t most_profile_entries = 50;
constexpr std::size_t most_variables_with_advice = 3;
/// Indices, identities and small counts stay below these numbers of values.
constexpr std::uint64_t values_of_growing_counter = 12;
constexpr std::uint64_t values_of_wide_variable = 32;
/// A value is new if it comes up only in this last share of the levels.
constexpr double recent_share_of_levels = 0.2;

bool is_limit(engine::Stop stop) {
  return stop == engine::Stop::state_limit || stop == engine::Stop::time_limit ||
         stop == engine::Stop::memory_limit || stop == engine::Stop::disk_limit;
}

const VariableSpread::Extreme& farthest_value(const VariableSpread& number) {
  return number.least->value < 0 && -(number.least->value + 1) >= number.greatest->value ? *number.least
                                                                                         : *number.greatest;
}

bool is_runaway(const VariableSpread& variable, std::uint64_t depth) {
  return variable.greatest && variable.values >= values_of_growing_counter &&
         static_cast<double>(farthest_value(variable).depth) >=
             (1 - recent_share_of_levels) * static_cast<double>(depth);
}

/// A counter's copies grow with it, but lag behind. Empty if nothing runs away.
std::string advice_on_runaways(const StateSample& sample, std::uint64_t depth) {
  std::vector<VariableSpread> runaways;
  std::ranges::copy_if(sample.variables, std::back_inserter(runaways),
                       [&](const VariableSpread& one) { return is_runaway(one, depth); });
  if (runaways.empty()) return {};
  std::ranges::stable_sort(runaways, {}, [](const VariableSpread& one) {
    return std::pair(-std::abs(static_cast<double>(farthest_value(one).value)), farthest_value(one).depth);
  });
  std::string others;
  for (std::size_t i = 1; i < std::min(runaways.size(), most_variables_with_advice + 1); ++i)
    others += (i == 1 ? ", and with it " : ", ") + runaways[i].name;
  if (runaways.size() > most_variables_with_advice + 1) others += " and more";
  const std::int64_t value = farthest_value(runaways.front()).value;
  return fmt::format(
      "{} has reached {} and is still {}{}. If nothing bounds it, no limit is high enough: stop it with a "
      "guard, "
      "or count modulo a small number.",
      runaways.front().name, value, value < 0 ? "falling" : "growing", others);
}

std::string advice_on(const VariableSpread& variable) {
  const std::string values = show_count(variable.values);
  if (variable.values < values_of_wide_variable) return {};
  if (variable.most_messages > 0)
    return fmt::format(
        "{} holds up to {}, in at least {} ways. Give it a smaller capacity or fewer values in its fields; "
        "if "
        "the order of its messages does not matter, keep them sorted.",
        variable.name, show_count(variable.most_messages, "message"), values);
  return fmt::format(
      "{} takes at least {} values. Narrow its range, keep only what the model's guards tell apart, or reset "
      "it "
      "once it has been used.",
      variable.name, values);
}

void advise(const StateSample& sample, std::uint64_t depth, Profile& profile) {
  if (std::string sentence = advice_on_runaways(sample, depth); !sentence.empty()) {
    // In a wide search that stops early, even bounded counters are still growing.
    profile.has_runaway = std::ranges::any_of(sample.variables, [&](const VariableSpread& one) {
      return is_runaway(one, depth) && one.values >= values_of_wide_variable;
    });
    // Whatever else is wide may be so only because it carries the counter.
    return profile.advice.push_back(std::move(sentence));
  }
  for (const VariableSpread& variable : sample.variables) {
    std::string sentence = advice_on(variable);
    if (sentence.empty() || profile.advice.size() == most_variables_with_advice) continue;
    profile.advice.push_back(std::move(sentence));
  }
  if (!profile.advice.empty() || sample.statements.empty() || sample.variables.empty()) return;
  const Statement& busiest = sample.statements.front().statement;
  profile.advice.push_back(fmt::format(
      "No variable stands out, so the states come from combinations. Use fewer processes, reset variables "
      "once "
      "they have been used, or join steps that nothing can come between, starting with `{}`{}.",
      busiest.text,
      busiest.place.line == 0 ? "" : fmt::format(" at {}:{}", busiest.place.file, busiest.place.line)));
}

Json::Object members_of(const StateSample& sample) {
  Json::Array variables;
  for (const VariableSpread& variable : sample.variables) {
    if (variables.size() == most_profile_entries) break;
    Json::Object json{{"name", variable.name}, {"values", variable.values}};
    if (variable.least)
      json.insert(json.end(), {{"least", variable.least->value}, {"greatest", variable.greatest->value}});
    if (variable.most_messages > 0) json.emplace_back("most_messages", variable.most_messages);
    variables.emplace_back(std::move(json));
  }
  double all_steps = 0;
  for (const StatementYield& yield : sample.statements) all_steps += static_cast<double>(yield.steps);
  Json::Array statements;
  for (const auto& [statement, steps] : sample.statements) {
    if (statements.size() == most_profile_entries) break;
    statements.emplace_back(
        Json::Object{{"file", statement.place.file},
                     {"line", statement.place.line},
                     {"process", statement.process},
                     {"text", statement.text},
                     {"share", std::round(1000 * static_cast<double>(steps) / all_steps) / 1000}});
  }
  return {{"sampled_states", sample.states},
          {"variables", std::move(variables)},
          {"statements", std::move(statements)}};
}

}  // namespace

Profile profile_of(const CheckContext& context, const Model& model, engine::StateSpace& space,
                   const engine::SearchResult& found) {
  const bool is_asked = context.options.profile;
  if (is_asked && !found.exact)
    context.session.warn({.message = "--profile needs the stored states, which this search does not keep",
                          .hint = "leave out --search and --store"});
  if (!found.exact || found.states == 0 || found.stop == engine::Stop::interrupted ||
      !(is_asked || is_limit(found.stop)))
    return {};

  const bool has_resources = !is_limit(found.stop) || found.stop == engine::Stop::state_limit;
  SampleBounds bounds = is_asked && has_resources ? full_sample : brief_sample;
  bounds.is_folded = found.store == engine::StoreKind::compact;
  const auto soon = std::chrono::steady_clock::now() + time_for_brief_sample;
  if (!has_resources) {
    bounds.deadline = soon;
  } else if (const auto deadline = context.session.deadline()) {
    bounds.deadline = std::max(*deadline, soon);
  }
  const StateSample sample = sample_states(model, space, bounds);
  Profile profile{.members = members_of(sample)};
  if (is_limit(found.stop)) advise(sample, found.depth, profile);
  return profile;
}

void add_profile(const Profile& profile, Outcome& outcome) {
  SearchReport& search = outcome.searches.front();
  search.extra.insert(search.extra.end(), profile.members.begin(), profile.members.end());
  for (PropertyResult& property : outcome.properties) {
    if (property.verdict != Verdict::unknown || property.search != search.name) continue;
    if (profile.has_runaway)
      std::erase_if(property.advice, [](const std::string& sentence) {
        return sentence.starts_with("Raise --") || sentence.starts_with("Pool the memory");
      });
    property.advice.insert(property.advice.begin(), profile.advice.begin(), profile.advice.end());
  }
}

}  // namespace trawl
