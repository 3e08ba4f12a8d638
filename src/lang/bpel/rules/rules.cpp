#include "lang/bpel/rules/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::bpel {

Dialect::Dialect(xml::Element root)
    : is_second(root.space().starts_with("http://docs.oasis-open.org/")),
      is_executable(root.space().ends_with("/executable") && !root.attribute("task")),
      is_strict(is_executable && std::ranges::any_of(descendants(root), [](xml::Element one) {
                  return one.attribute("partnerLinkType").has_value();
                })) {}

void refuse(const Place& place, int rule, const std::string& message, std::string hint) {
  throw InputError(Diagnostic{
      .place = place, .message = fmt::format("SA{:05}: {}", rule, message), .hint = std::move(hint)});
}

std::vector<xml::Element> descendants(xml::Element root) {
  std::vector<xml::Element> all, waiting{root};
  while (!waiting.empty()) {
    const xml::Element next = waiting.back();
    waiting.pop_back();
    // The attributes of an extension are its own, whatever their names.
    if (next.parent().value_or(next).name() != "extensionActivity") all.push_back(next);
    if (next.name() == "from" || next.name() == "documentation") continue;
    const std::vector<xml::Element> children = next.children();
    waiting.insert(waiting.end(), children.rbegin(), children.rend());
  }
  return all;
}

std::vector<xml::Element> members(xml::Element parent, std::string_view group, std::string_view name) {
  std::vector<xml::Element> all = parent.children(name);
  for (const xml::Element holder : parent.children(group))
    for (const xml::Element member : holder.children(name)) all.push_back(member);
  return all;
}

bool is_standard_fault(const QualifiedName& name) {
  // WS-BPEL 2.0, appendix A.
  constexpr std::array names{"ambiguousReceive",
                             "completionConditionFailure",
                             "conflictingReceive",
                             "conflictingRequest",
                             "correlationViolation",
                             "invalidBranchCondition",
                             "invalidExpressionValue",
                             "invalidVariables",
                             "joinFailure",
                             "mismatchedAssignmentFailure",
                             "missingReply",
                             "missingRequest",
                             "scopeInitializationFailure",
                             "selectionFailure",
                             "subLanguageExecutionFault",
                             "uninitializedPartnerRole",
                             "uninitializedVariable",
                             "unsupportedReference",
                             "xsltInvalidSource",
                             "xsltStylesheetNotFound"};
  return name.space == standard_space && std::ranges::count(names, name.local) != 0;
}

}  // namespace trawl::bpel
