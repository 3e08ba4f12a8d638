#include "jobs/check/temporal.hpp"

namespace trawl {

std::vector<OutsideText> outside_texts(const Selection& /*selection*/) { return {}; }

std::vector<TemporalCheck> plan_temporal(const CheckContext& context) {
  std::vector<TemporalCheck> checks;
  if (context.options.selection.is_default())
    for (const Property& property : context.specification().properties())
      checks.push_back({"claim", property.name});
  return checks;
}

Outcome decide(const TemporalCheck& check, const CheckContext& /*context*/) {
  return {.properties = {{.kind = check.kind, .name = check.name, .reason = "only safety can be decided"}}};
}

PropertyResult judge_run(const CheckContext& /*context*/, PropertyResult stored) {
  throw TraceMismatch("a property of kind " + stored.kind + " cannot be judged");
}

}  // namespace trawl
