#include "lang/bpel/text/extensions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/text/data_reader.hpp"

namespace trawl::bpel {
namespace {

bool names_no_source(xml::Element from) {
  return !from.attribute("variable") && !from.attribute("partnerLink") && !from.child("literal") &&
         xml::trimmed(from.own_text()).empty();
}

bool is_own(xml::Element element) { return element.space().empty() || is_bpel_space(element.space()); }

/// Version 2.0 has a place for notes of other namespaces, before an element's content. What acts stands in an
/// `extensionActivity` or an `extensionAssignOperation` there.
std::size_t leading_notes(const std::vector<xml::Element>& children) {
  const auto content = std::ranges::find_if(
      children, [](xml::Element one) { return is_own(one) && one.name() != "documentation"; });
  return content == children.end() ? 0 : static_cast<std::size_t>(content - children.begin());
}

void drop_within(xml::Element parent, const std::set<std::string>& optional, const Dialect& dialect) {
  const std::string_view name = parent.name();
  const bool holds_extension = name == "extensionActivity" || name == "extensionAssignOperation";
  // There it would do something, so ignoring it takes the author's word.
  const bool is_place_of_action = holds_extension || name == "sequence" || name == "flow" || name == "assign";
  // In a loose file, an element of another namespace in a `from` is the value to copy.
  const bool has_bare_literals = !dialect.is_strict;
  const std::vector<xml::Element> children = parent.children();
  const std::size_t notes = dialect.is_second && !holds_extension ? leading_notes(children) : 0;
  for (std::size_t index = 0; index < children.size(); ++index) {
    const xml::Element child = children[index];
    if (is_own(child) && child.name() == "documentation") {
      child.remove();
    } else if (is_own(child) || (name == "from" && has_bare_literals)) {
      if (child.name() != "literal" && is_own(child)) drop_within(child, optional, dialect);
    } else if (name == "from" && names_no_source(parent) && !optional.contains(std::string(child.space()))) {
      refuse(child, 32, fmt::format("<{}> in a <from> is an extension, and is not supported", child.name()),
             "to copy it, put it in a <literal>");
    } else if (is_place_of_action && index >= notes && !optional.contains(std::string(child.space()))) {
      child.fail(fmt::format("<{}> is not supported in <{}>", child.name(), name),
                 fmt::format("if it may be ignored, declare the extension {} with mustUnderstand=\"no\"",
                             child.space()));
    } else if (name != "extensionActivity") {
      child.remove();
    } else {
      for (const xml::Element inner : child.children())
        if (inner.space() != parent.space() || (inner.name() != "sources" && inner.name() != "targets"))
          inner.remove();
      drop_within(child, optional, dialect);
    }
  }
}

}  // namespace

void drop_extensions(xml::Element root, const Dialect& dialect) {
  std::set<std::string> optional;
  for (const xml::Element extension : members(root, "extensions", "extension")) {
    const std::string space = extension.attribute("namespace").value_or("");
    if (says_yes(extension, "mustUnderstand"))
      refuse(extension, 9, fmt::format("the extension {} must be understood, and is not supported", space));
    optional.insert(space);
  }
  drop_within(root, optional, dialect);
}

}  // namespace trawl::bpel
