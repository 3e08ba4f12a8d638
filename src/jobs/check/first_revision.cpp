#include "jobs/check/first_revision.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "jobs/check/questions.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/check/temporal_goal.hpp"

namespace trawl {
namespace {

std::string flaw_of(const PropertyResult& property, const CheckContext& context) {
  // This asks for at least as much as the property's search does.
  Request request = context.request();
  request.cycles = !failure_of_kind(property.kind) && property.kind != temporal_kind::invariant;
  request.fair = request.cycles && context.is_fair();
  return context.specification().flaw_of_first_revision(request);
}

std::string flaw_of(const PlannedSearch& search, const CheckContext& context) {
  return search.setting.empty() ? flaw_of(search.properties.front(), context)
                                : "was not made " + search.setting;
}

/// A violation was replayed, so it is real. But a claim or a chart may now number its edges differently.
bool stands(const Outcome& outcome) {
  return std::ranges::all_of(outcome.properties, [](const PropertyResult& property) {
    return property.trace ? property.trace->claim.empty() && property.trace->variant.empty()
                          : property.verdict != Verdict::holds;
  });
}

}  // namespace

std::optional<Salvage> salvage(const CheckRecord& old, CheckRecord fresh,
                               const std::vector<PlannedSearch>& plan, const CheckContext& context) {
  Salvage saved{std::move(fresh)};
  std::string names;
  std::size_t index = 0;
  for (std::size_t planned = 0; planned < plan.size(); ++planned) {
    const PlannedSearch& search = plan[planned];
    if (index == old.searches.size() || old.searches[index].name != search.name) {
      // Revision 1 left this search out beside a formula.
      if (search.name == temporal_kind::acceptance && !context.options.selection.acceptance) continue;
      return std::nullopt;
    }
    names += search.name + ' ';
    const CheckRecord::Search& before = old.searches[index];
    const bool has_states =
        std::filesystem::exists(CheckFolder::search_folder(context.options.checkpoint, index));
    std::string flaw = before.outcome || has_states ? flaw_of(search, context) : "";
    if (flaw.empty() && index != planned && !before.outcome && has_states) flaw = "came earlier in the check";
    if (flaw.empty() || (before.outcome && search.setting.empty() && stands(*before.outcome))) {
      saved.record.searches[planned] = before;
    } else {
      saved.warnings.push_back(
          {.place = {context.options.checkpoint},
           .message = fmt::format("the search for {} starts again: the one that an earlier version of trawl "
                                  "saved here {}",
                                  search.name, flaw),
           .hint = "the checkpoint's other verdicts stand"});
    }
    if (!flaw.empty() || index != planned) saved.discarded.push_back(index);
    ++index;
  }
  if (old.options_key != names + CheckFolder::key_of_options(context)) return std::nullopt;
  saved.record.states_key = old.states_key;
  return saved;
}

std::string flaw_of_result(const Result& result, const CheckContext& context) {
  for (const PropertyResult& property : result.properties)
    if (property.verdict == Verdict::holds)
      if (std::string flaw = flaw_of(property, context); !flaw.empty()) return flaw;
  for (const PlannedSearch& search : plan_searches(context)) {
    if (!search.setting.empty() && search.name != shared_search_name) return flaw_of(search, context);
    if (search.name == temporal_kind::acceptance &&
        std::ranges::count(result.properties, search.name, &PropertyResult::name) == 0)
      return "left out cycles through accept labels";
  }
  return {};
}

}  // namespace trawl
