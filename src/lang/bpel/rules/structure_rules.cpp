#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/rules/rules.hpp"
#include "lang/bpel/text/messaging.hpp"

namespace trawl::bpel {
namespace {

void require_distinct(const std::vector<xml::Element>& elements, const char* attribute, int rule) {
  std::set<std::string> names;
  for (const xml::Element element : elements)
    if (const std::optional<std::string> name = element.attribute(attribute);
        name && name != "##opaque" && !names.insert(*name).second)
      refuse(element, rule, fmt::format("there is another <{}> '{}' here", element.name(), *name));
}

std::size_t count_of(xml::Element element, std::initializer_list<const char*> attributes) {
  return static_cast<std::size_t>(std::ranges::count_if(
      attributes, [&](const char* name) { return element.attribute(name).has_value(); }));
}

bool is_recovery_handler(xml::Element element) {
  const std::string_view name = element.name();
  return name == "catch" || name == "catchAll" || name == "compensationHandler" ||
         name == "terminationHandler";
}

/// The nearest scope, process or handler of faults, compensation or termination around it.
xml::Element enclosure_of(xml::Element element) {
  do element = element.parent().value();
  while (element.parent() && element.name() != "scope" && !is_recovery_handler(element));
  return element;
}

class StructureRules {
 public:
  explicit StructureRules(const Dialect& dialect) : dialect_(dialect) {}

  void check(xml::Element element) {
    const std::string_view name = element.name();
    if (name == "process" || name == "scope") check_declarations(element);
    if (name == "scope" || name == "invoke") check_scope(element);
    if (name == "faultHandlers" || name == "invoke") check_catches(element);
    if (name == "from" || name == "to") check_copy_end(element);
    if (name == "onEvent") check_event(element);
    if (element.attribute("operation")) check_parts(element);
    if (name == "links") require_distinct(element.children("link"), "name", 64);
    if (name == "sources") require_distinct(element.children("source"), "linkName", 68);
    if (name == "targets") require_distinct(element.children("target"), "linkName", 69);
    if (name == "pick" && says_yes(element, "createInstance") && element.child("onAlarm"))
      refuse(*element.child("onAlarm"), 62, "a <pick> that creates an instance cannot have an alarm");
    if (name == "eventHandlers" && !element.child("onEvent") && !element.child("onAlarm"))
      refuse(element, 83, "<eventHandlers> needs an <onEvent> or an <onAlarm>");
    if (name == "forEach") require_undeclared(element, element.attribute("counterName"), 76);
  }

 private:
  void check_declarations(xml::Element scope) const {
    const std::vector<xml::Element> links = members(scope, "partnerLinks", "partnerLink");
    require_distinct(links, "name", 18);
    for (const xml::Element link : links) {
      if (dialect_.is_strict && count_of(link, {"myRole", "partnerRole"}) == 0)
        refuse(link, 16, "a partner link needs myRole or partnerRole");
      if (link.attribute("initializePartnerRole") && !link.attribute("partnerRole"))
        refuse(link, 17, "initializePartnerRole needs a partnerRole");
    }
    const std::vector<xml::Element> variables = members(scope, "variables", "variable");
    require_distinct(variables, "name", 23);
    for (const xml::Element variable : variables) {
      require_plain_name(variable, "name");
      const std::size_t types = count_of(variable, {"messageType", "type", "element"});
      if (types > 1 || (types == 0 && dialect_.is_strict))
        refuse(variable, 25, "a variable has exactly one of messageType, type and element");
    }
    require_distinct(members(scope, "correlationSets", "correlationSet"), "name", 44);
  }

  static void require_plain_name(xml::Element at, const char* attribute) {
    if (at.attribute(attribute).value_or("").find('.') != std::string::npos)
      refuse(at, 24, "the name of a variable cannot have a dot");
  }

  /// Of a variable that the holder declares for its scope.
  static void require_undeclared(xml::Element holder, const std::optional<std::string>& name, int rule) {
    if (name.value_or("").find('.') != std::string::npos)
      refuse(holder, 24, "the name of a variable cannot have a dot");
    for (const xml::Element scope : holder.children("scope"))
      for (const xml::Element variable : members(scope, "variables", "variable"))
        if (name && variable.attribute("name") == name)
          refuse(variable, rule, fmt::format("<{}> has declared '{}' for this scope", holder.name(), *name));
  }

  void check_scope(xml::Element scope) {
    const xml::Element enclosure = enclosure_of(scope);
    if (is_recovery_handler(enclosure) && scope.child("compensationHandler"))
      refuse(*scope.child("compensationHandler"), 79,
             "nothing can compensate the outermost scope of a handler");
    if (scope.name() != "scope") return;
    if (const std::optional<std::string> name = scope.attribute("name");
        name && name != "##opaque" && !scope_names_.emplace(enclosure.node(), *name).second)
      refuse(scope, 92, fmt::format("there is another scope '{}' beside this one", *name));
    for (std::optional<xml::Element> outer = scope.parent(); outer; outer = outer->parent())
      if (says_yes(scope, "isolated") && says_yes(*outer, "isolated"))
        refuse(scope, 91, "an isolated scope cannot hold another");
  }

  static bool exits_on_standard_fault(xml::Element element) {
    while (element.parent() && !element.attribute("exitOnStandardFault")) element = *element.parent();
    return says_yes(element, "exitOnStandardFault");
  }

  void check_catches(xml::Element holder) const {
    const std::vector<xml::Element> catches = holder.children("catch"),
                                    defaults = holder.children("catchAll");
    if (holder.name() == "faultHandlers" && catches.empty() && defaults.empty())
      refuse(holder, 80, "<faultHandlers> needs a <catch> or a <catchAll>");
    if (defaults.size() > 1) refuse(defaults[1], 93, "there is another <catchAll> here");
    std::set<std::array<QualifiedName, 3>> seen;
    for (const xml::Element one : catches) {
      require_plain_name(one, "faultVariable");
      const std::size_t types = count_of(one, {"faultMessageType", "faultElement"});
      if (types != count_of(one, {"faultVariable"}) && (types > 0 || dialect_.is_strict))
        refuse(one, 81, "a faultVariable goes with exactly one of faultMessageType and faultElement");
      if (!seen.insert({name_in(one, "faultName"), name_in(one, "faultMessageType"),
                        name_in(one, "faultElement")})
               .second)
        refuse(one, 93, "another <catch> here takes the same faults");
      const QualifiedName name = fault_name(one, one.attribute("faultName").value_or(""), dialect_);
      if (is_standard_fault(name) && name.local != "joinFailure" && exits_on_standard_fault(holder))
        refuse(one, 3, fmt::format("{} cannot be caught where exitOnStandardFault is \"yes\"", name.local));
    }
  }

  static bool has_stranger(xml::Element element, std::initializer_list<std::string_view> attributes) {
    return std::ranges::any_of(element.attribute_names(), [&](const QualifiedName& name) {
      return name.space.empty() && std::ranges::count(attributes, name.local) == 0;
    });
  }

  /// Version 1.1's `query` and `expression` are let through, since engines take them.
  static bool has_strangers(xml::Element end) {
    const auto is_stranger = [&end](xml::Element child) {
      if (child.name() == "query") return has_stranger(child, {"queryLanguage"}) || !child.children().empty();
      return child.name() == "literal" ? has_stranger(child, {}) : child.space() == end.space();
    };
    return std::ranges::any_of(end.children(), is_stranger) ||
           has_stranger(end, {"variable", "part", "property", "partnerLink", "endpointReference",
                              "expressionLanguage", "query", "expression"});
  }

  void check_copy_end(xml::Element end) const {
    const bool is_from = end.name() == "from";
    const bool has_text = !xml::trimmed(end.own_text()).empty();
    const auto has = [&end](const char* attribute) { return end.attribute(attribute).has_value(); };
    const int variants = static_cast<int>(has("variable")) + static_cast<int>(has("partnerLink")) +
                         static_cast<int>(has_text || has("expressionLanguage")) +
                         static_cast<int>(end.children("literal").size());
    const bool selects_within = has("part") || end.child("query");
    if (variants > 1 || (dialect_.is_strict && has_strangers(end)) ||
        (!has("variable") && (selects_within || has("property"))) || (has("property") && selects_within) ||
        end.children("query").size() > 1 || has("endpointReference") != (is_from && has("partnerLink")) ||
        (!is_from && end.child("literal")))
      refuse(
          end, 32, fmt::format("this <{}> is none of the forms that the standard allows", end.name()),
          "it takes a variable with a part and a query or with a property, a partner link, or an expression");
    for (const xml::Element literal : end.children("literal"))
      if (const std::size_t elements = literal.children().size();
          elements > 1 || (elements == 1 && !xml::trimmed(literal.own_text()).empty()))
        refuse(literal, 38, "a literal is text or one element");
  }

  static void check_event(xml::Element event) {
    const std::size_t types = count_of(event, {"messageType", "element"});
    if (event.child("fromParts") && types + count_of(event, {"variable"}) > 0)
      refuse(event, 85, "<fromParts> takes the place of variable, messageType and element");
    if (event.attribute("variable") && types != 1)
      refuse(event, 90, "the variable of an <onEvent> needs either a messageType or an element");
    require_undeclared(event, event.attribute("variable"), 86);
    for (const xml::Element part : members(event, "fromParts", "fromPart"))
      require_undeclared(event, part.attribute("toVariable"), 86);
  }

  static void check_parts(xml::Element activity) {
    struct Exclusion {
      std::string_view activity, parts;
      const char* attribute;
      int rule;
    };
    for (const Exclusion& one : {Exclusion{"invoke", "toParts", "inputVariable", 51},
                                 {"invoke", "fromParts", "outputVariable", 52},
                                 {"receive", "fromParts", "variable", 55},
                                 {"reply", "toParts", "variable", 59},
                                 {"onMessage", "fromParts", "variable", 63}})
      if (activity.name() == one.activity && activity.child(one.parts) && activity.attribute(one.attribute))
        refuse(activity, one.rule, fmt::format("<{}> takes the place of {}", one.parts, one.attribute));
  }

  const Dialect& dialect_;
  std::set<std::pair<const void*, std::string>> scope_names_;
};

}  // namespace

void check_structure(xml::Element root, const Dialect& dialect) {
  if (!dialect.is_second) return;
  StructureRules rules(dialect);
  for (const xml::Element element : descendants(root)) rules.check(element);
}

}  // namespace trawl::bpel
