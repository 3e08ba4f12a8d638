// Slips of typing that the standard's schema forbids. The reader would pass over each, and so judge another
// process than the one that was meant.

#include <fmt/core.h>

#include <algorithm>

#include "base/source.hpp"
#include "lang/bpel/rules/rules.hpp"

namespace trawl::bpel {
namespace {

/// Engines add attributes of their own without a namespace, so only a near miss counts.
void check_spelling(xml::Element element) {
  static const std::vector<std::string> names = xml::words(
      "abstractProcess abstractProcessProfile condition counterName createInstance element "
      "enableInstanceCompensation endpointReference exitOnStandardFault expression expressionLanguage "
      "faultElement faultMessageType faultName faultVariable for fromVariable ignoreMissingFromData "
      "importType initializePartnerRole initiate inputVariable isolated joinCondition keepSrcElementName "
      "linkName location messageExchange messageType mustUnderstand myRole name namespace opaque "
      "operation outputVariable parallel part partner partnerLink partnerLinkType partnerRole pattern "
      "portType properties property query queryLanguage scope set successfulBranchesOnly "
      "suppressJoinFailure target targetNamespace toVariable transitionCondition type until validate "
      "variable variableAccessSerializable variables");
  static const std::vector<std::string_view> known(names.begin(), names.end());
  for (const QualifiedName& name : element.attribute_names()) {
    if (!name.space.empty() || std::ranges::count(known, name.local) != 0) continue;
    if (std::string hint = spelling_hint(name.local, known); !hint.empty())
      element.fail(fmt::format("<{}> has no attribute '{}'", element.name(), name.local), std::move(hint));
  }
}

void check_repetitions(xml::Element parent) {
  static const std::vector<std::string> singles = xml::words(
      "branches compensationHandler completionCondition condition finalCounterValue for from fromParts "
      "joinCondition repeatEvery startCounterValue targets terminationHandler toParts transitionCondition "
      "until");
  std::set<std::string_view> seen;
  for (const xml::Element child : parent.children())
    if (std::ranges::count(singles, child.name()) != 0 && !seen.insert(child.name()).second)
      child.fail(fmt::format("<{}> takes only one <{}>", parent.name(), child.name()));
}

void check_pattern(xml::Element correlation) {
  constexpr std::array patterns{"request", "response", "request-response", "out", "in", "out-in", "##opaque"};
  if (const std::optional<std::string> pattern = correlation.attribute("pattern");
      pattern && std::ranges::count(patterns, *pattern) == 0)
    correlation.fail(fmt::format("\"{}\" is no pattern", *pattern),
                     "they are request, response and request-response, or in version 1.1 out, in and out-in");
}

}  // namespace

void check_for_slips(xml::Element root) {
  for (const xml::Element element : descendants(root)) {
    check_spelling(element);
    if (element.name() != "from") check_repetitions(element);
    if (element.name() == "correlation") check_pattern(element);
  }
}

}  // namespace trawl::bpel
