#include "jobs/suite/steps.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "jobs/suite/values.hpp"

namespace trawl::suite {
namespace {

using iolts::Configurations;
using iolts::Symbol;

/// An object's members, without its braces.
std::string members_text(Json::Object members) {
  const std::string text = Json(std::move(members)).compact();
  return text.substr(1, text.size() - 2);
}

Json basket_json(std::span<const std::string> names, const iolts::Basket& basket) {
  Json::Object members;
  for (std::size_t i = 0; i < basket.size(); ++i) members.emplace_back(names[i], number_json(basket[i]));
  return members;
}

std::uint64_t seed_for(std::optional<std::uint32_t> loop) { return loop ? std::uint64_t{*loop} + 1 : 0; }

}  // namespace

TestId TestId::of(std::string_view identities, std::optional<std::uint32_t> loop) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(identities.data(), identities.size(), seed_for(loop));
  return {hash.high64, hash.low64};
}

TestId TestId::of_pieces(const std::function<std::string_view()>& next, std::optional<std::uint32_t> loop) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  if (!state) throw std::bad_alloc();
  XXH3_128bits_reset_withSeed(state.get(), seed_for(loop));
  for (std::string_view piece = next(); !piece.empty(); piece = next())
    XXH3_128bits_update(state.get(), piece.data(), piece.size());
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return {hash.high64, hash.low64};
}

std::string TestId::text() const { return fmt::format("{:016x}{:016x}", high, low); }

std::string step_json(const Symbol& symbol) {
  const auto named = [&](const char* key) {
    return fmt::format(R"({{"{}":{})", key, Json(symbol.label).compact());
  };
  std::string text = symbol.kind == Symbol::Kind::input    ? named("in")
                     : symbol.kind == Symbol::Kind::output ? named("out")
                     : symbol.kind == Symbol::Kind::offer  ? named("exchange")
                     : symbol.kind == Symbol::Kind::quiet  ? R"({"quiet":true)"
                                                           : R"({"observe":true)";
  if (!symbol.detail.empty()) text.append(",").append(symbol.detail);
  if (!symbol.snapshot.empty()) text.append(R"(,"state":)").append(symbol.snapshot);
  return text += '}';
}

std::string alternatives(const Configurations& configurations, std::span<const Configurations::Step> steps,
                         const Symbol& taken) {
  Json::Array outputs, snapshots;
  bool may_be_quiet = false;
  for (const Configurations::Step& step : steps) {
    const Symbol other = configurations.symbol(step.symbol);
    if (other.kind == Symbol::Kind::quiet) {
      may_be_quiet = taken.kind == Symbol::Kind::output;
    } else if (other.kind == taken.kind && other.label == taken.label) {
      // Without a snapshot the transition goes on, and any values are right.
      if (!taken.snapshot.empty() && other.snapshot != taken.snapshot)
        snapshots.emplace_back(Json::Verbatim{other.snapshot.empty() ? "{}" : std::string(other.snapshot)});
    } else if (other.kind == Symbol::Kind::output &&
               (outputs.empty() || outputs.back().string() != other.label)) {
      outputs.emplace_back(other.label);
    }
  }
  Json::Object members;
  if (!outputs.empty()) members.emplace_back("alt", std::move(outputs));
  if (may_be_quiet) members.emplace_back("alt_quiet", true);
  if (!snapshots.empty()) members.emplace_back("alt_state", std::move(snapshots));
  return members_text(std::move(members));
}

std::string allowance(const Configurations& configurations, std::span<const Configurations::Step> steps,
                      iolts::Relation relation) {
  // A model that says nothing of values asks none of an adapter.
  const iolts::System& system = configurations.system();
  const iolts::Relation compared =
      system.resources().empty() && !system.has_utility() ? iolts::Relation::ioco : relation;
  Json::Object allowed;
  for (const Configurations::Step& step : steps) {
    const Symbol symbol = configurations.symbol(step.symbol);
    if (!symbol.is_observation()) continue;
    if (symbol.kind == Symbol::Kind::output && symbol.label == iolts::delta_label)
      throw iolts::ModelFailure("the model has an output 'delta', which is the name of quiescence");
    Json::Array bounds;
    for (const iolts::Value& value : configurations.values(step.targets, compared))
      bounds.push_back(relation == iolts::Relation::ioco_u
                           ? number_json(value.front())
                           : basket_json(configurations.system().resources(), value));
    allowed.emplace_back(symbol.label, std::move(bounds));
  }
  return members_text({{"allow", std::move(allowed)}});
}

std::string closing_step(const Configurations& configurations, std::span<const Configurations::Step> steps,
                         std::optional<iolts::Relation> relation) {
  if (relation)
    return step_json({.kind = Symbol::Kind::observe, .detail = allowance(configurations, steps, *relation)});
  std::optional<Symbol> expected;
  for (const Configurations::Step& step : steps)
    if (const Symbol symbol = configurations.symbol(step.symbol);
        symbol.kind == Symbol::Kind::quiet || (!expected && symbol.is_observation()))
      expected = {.label = symbol.label, .kind = symbol.kind};
  if (!expected) return std::string(closing_unknown);
  const std::string others = alternatives(configurations, steps, *expected);
  return step_json({.label = expected->label, .kind = expected->kind, .detail = others});
}

std::string offered_change(const iolts::System& system, const iolts::Exchange& exchange) {
  return members_text({{"change", basket_json(system.resources(), exchange.change)}});
}

void begin_test(std::string& out, TestId id) {
  out.append(R"({"id":")").append(id.text()).append(R"(","covers":[)");
}

void begin_steps(std::string& out, std::string_view init, std::string_view members,
                 std::optional<std::uint32_t> loop) {
  out += ']';
  if (!init.empty()) out.append(R"(,"init":)").append(init);
  if (!members.empty()) out.append(",").append(members);
  if (loop) out.append(R"(,"loop":)").append(std::to_string(*loop));
  out += R"(,"steps":[)";
}

void end_test(std::string& out, std::string_view then) {
  out.back() = ']';
  if (!then.empty()) out.append(R"(,"then":)").append(then);
  out += "}\n";
}

}  // namespace trawl::suite
