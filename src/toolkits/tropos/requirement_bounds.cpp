// A run in which the process lacks a free slot is no scenario, and neither is one in which the rest of the
// model lacks a slot for what it must do in return. So the valid scenarios cannot show that such a run
// exists. The problem without its eventualities can, as there any start of a run counts.

#include "toolkits/tropos/requirement_bounds.hpp"

#include <fmt/core.h>

namespace trawl::tropos {
namespace {

using Creations = std::vector<const Creation*>;

std::vector<const Question*> questions_of(const Creations& creations) {
  std::vector<const Question*> questions;
  for (const Creation* const creation : creations) questions.push_back(&creation->question);
  return questions;
}

bool has_slot(const Problem& problem, const Creation& creation) {
  return creation.slot < problem.world.instances[creation.subject].size();
}

Answer explain(const Problem& problem, const Creation& creation, bool is_certain) {
  const Question& step = creation.question;
  const std::string& name = problem.world.model.classes[creation.subject].name.text;
  const std::string deed =
      fmt::format("{} at {}:{} {} make {} number {}", step.text, step.place.file, step.place.line,
                  is_certain ? "can" : "might", name, creation.slot + 1);
  if (has_slot(problem, creation))
    return {.doubt = deed + ", and no scenario was found that goes on from there",
            .advice = fmt::format("Raise the bounds of the classes that must answer a {}.", name)};
  return {.doubt = deed + ", and such runs lie outside the bounds",
          .advice = fmt::format("Give --bound {}={}, and raise those of the classes that answer it.", name,
                                creation.slot + 1)};
}

}  // namespace

std::optional<Answer> doubt_bounds(const CheckContext& context, const Problem& problem,
                                   std::vector<SearchReport>& searches) {
  Creations within, open;
  for (const Creation& creation : problem.creations)
    (has_slot(problem, creation) ? within : open).push_back(&creation);
  const auto first_possible = [&](const Creations& creations) -> std::optional<Answer> {
    if (creations.empty()) return {};
    const Problem relaxed = problem.without_eventualities();
    const std::vector<Answer> answers = answer_all(context, {&relaxed}, questions_of(creations), searches);
    for (std::size_t i = 0; i < answers.size(); ++i)
      if (answers[i].scenario || answers[i].method.empty())
        return explain(problem, *creations[i], answers[i].scenario.has_value());
    return {};
  };
  if (std::optional<Answer> cut = first_possible(open)) return cut;

  open.clear();
  const std::vector<Answer> answers = answer_all(context, {&problem}, questions_of(within), searches);
  for (std::size_t i = 0; i < answers.size(); ++i)
    if (!answers[i].scenario) open.push_back(within[i]);
  return first_possible(open);
}

}  // namespace trawl::tropos
