// What the toy language adds to `check`: the property `doors_used`, that some walk passes each door.

#include "jobs/check/language_checks.hpp"
#include "lang/doors/doors.hpp"
#include "toolkits/registry.hpp"

namespace trawl {
namespace {

constexpr const char* doors_used = "doors_used";

Outcome decide_doors_used(const CheckContext& context) {
  const std::unique_ptr<Model> model = context.specification().build({.coverage = true});
  SearchRun run(context.session, *model, doors_used);
  run.options().reactions[engine::Fault::deadlock] = engine::Reaction::ignore;
  const engine::SearchResult found = engine::search(*model, context.session.exchange(), run.options());

  PropertyResult property{.kind = doors_used, .name = doors_used, .search = doors_used};
  // Unless the search was complete and exact, this leaves the verdict unknown, with the reason.
  conclude(property, found, context.session);
  const std::vector<CoveredStatement> doors = model->statements();
  for (std::size_t door = 0; door < doors.size() && property.verdict == Verdict::holds; ++door) {
    if (found.coverage.at(door) != 0) continue;
    property.verdict = Verdict::violated;
    property.message = "no walk passes " + doors[door].text;
  }
  return {.properties = {property}, .searches = {run.finish(found)}};
}

class DoorChecks : public LanguageChecks {
 public:
  std::vector<PlannedSearch> plan(const CheckContext& context) const override {
    return {{.name = doors_used, .properties = {{.kind = doors_used, .name = doors_used}}, .run = [&context] {
               return decide_doors_used(context);
             }}};
  }
};

}  // namespace

Toolkit doors_toolkit() {
  static const DoorChecks checks;
  return {.language = &doors::language(),
          .title = "a plan of doors",
          .checks = [](const LoadedModel& /*model*/) -> const LanguageChecks* { return &checks; }};
}

}  // namespace trawl
