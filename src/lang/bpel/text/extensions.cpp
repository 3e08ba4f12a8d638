#include "lang/bpel/text/extensions.hpp"

#include <fmt/core.h>

#include "lang/bpel/text/data_reader.hpp"

namespace trawl::bpel {
namespace {

bool names_no_source(xml::Element from) {
  return !from.attribute("variable") && !from.attribute("partnerLink") && !from.child("literal") &&
         xml::trimmed(from.own_text()).empty();
}

/// With `has_bare_literals`, an element of another namespace in a `from` is the value to copy.
void drop_within(xml::Element parent, const std::set<std::string>& optional, bool has_bare_literals) {
  const std::string_view name = parent.name();
  const bool holds_extension = name == "extensionActivity" || name == "extensionAssignOperation";
  // There it would do something, so ignoring it takes the author's word.
  const bool is_place_of_action = holds_extension || name == "sequence" || name == "flow" || name == "assign";
  for (const xml::Element child : parent.children()) {
    const bool is_own = child.space().empty() || is_bpel_space(child.space());
    if (is_own && child.name() == "documentation") {
      child.remove();
    } else if (is_own || (name == "from" && has_bare_literals)) {
      if (child.name() != "literal" && is_own) drop_within(child, optional, has_bare_literals);
    } else if (name == "from" && names_no_source(parent) && !optional.contains(std::string(child.space()))) {
      refuse(child, 32, fmt::format("<{}> in a <from> is an extension, and is not supported", child.name()),
             "to copy it, put it in a <literal>");
    } else if (is_place_of_action && !optional.contains(std::string(child.space()))) {
      child.fail(fmt::format("<{}> is not supported in <{}>", child.name(), name),
                 fmt::format("if it may be ignored, declare the extension {} with mustUnderstand=\"no\"",
                             child.space()));
    } else if (name != "extensionActivity") {
      child.remove();
    } else {
      for (const xml::Element inner : child.children())
        if (inner.space() != parent.space() || (inner.name() != "sources" && inner.name() != "targets"))
          inner.remove();
      drop_within(child, optional, has_bare_literals);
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
  drop_within(root, optional, !dialect.is_strict);
}

}  // namespace trawl::bpel
