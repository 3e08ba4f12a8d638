#include "report/step_filter.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl {
namespace {

bool is_part_of(std::string_view name, std::string_view whole) {
  return name.starts_with(whole) &&
         (name.size() == whole.size() ||
          std::string_view("[.#").find(name[whole.size()]) != std::string_view::npos);
}

}  // namespace

bool StepFilter::shows_variable(std::string_view name) const {
  const std::size_t process_end = name.find(").");
  const std::string_view local = process_end == std::string_view::npos ? name : name.substr(process_end + 2);
  return variables.empty() || std::ranges::any_of(variables, [&](const std::string& wanted) {
           return is_part_of(name, wanted) || is_part_of(local, wanted);
         });
}

bool StepFilter::shows_process(const Statement& statement) const {
  return processes.empty() || std::ranges::any_of(processes, [&](const std::string& wanted) {
           return wanted == statement.process || wanted == std::to_string(statement.pid) ||
                  wanted == fmt::format("{}({})", statement.process, statement.pid);
         });
}

bool StepFilter::shows(const Step& step) const {
  const StepStory& story = step.story;
  if (!story.assertion.empty() || !story.error.empty() || !story.violation.empty()) return true;
  const bool has_process =
      processes.empty() ||
      std::ranges::any_of(story.parts, [this](const Statement& part) { return shows_process(part); });
  return has_process &&
         (variables.empty() ||
          std::ranges::any_of(step.changes,
                              [this](const Variable& changed) { return shows_variable(changed.name); }) ||
          std::ranges::any_of(story.messages,
                              [this](const Message& message) { return shows_variable(message.channel); }));
}

}  // namespace trawl
