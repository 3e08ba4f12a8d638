#pragma once

#include "lang/bpel/text/definitions.hpp"

namespace trawl::bpel {

/// The names in scope at one point of a process, and the expressions and copies that use them. What it
/// refuses, it throws as an InputError.
class DataReader {
 public:
  DataReader(Process& process, const Definitions& definitions)
      : process_(process), definitions_(definitions) {}

  /// The innermost comes last.
  std::vector<VariableId> visible_variables;
  std::vector<LinkId> visible_links;

  VariableId declare(Variable variable);
  /// From whichever of the three attributes it has.
  [[nodiscard]] Variable typed(xml::Element at, const char* message, const char* element,
                               const char* type) const;
  /// `nothing` if the attribute is missing or opaque.
  [[nodiscard]] VariableId variable(xml::Element at, const char* attribute, bool is_set = false) const;
  [[nodiscard]] LinkId link(xml::Element at, const std::string& name) const;
  [[nodiscard]] Selection property(xml::Element at, VariableId variable, const QualifiedName& name);

  /// An attribute of `parent`, as in version 1.1, or else its child of that name.
  [[nodiscard]] Expression expression(xml::Element parent, const char* name);
  /// The `from` of a copy or of a variable.
  [[nodiscard]] Copy source(xml::Element from);
  [[nodiscard]] Copy copy(xml::Element element);

 private:
  [[nodiscard]] VariableId named(xml::Element at, const std::string& name, bool is_set = false) const;
  Expression compile(xml::Element at, std::vector<XPathToken> tokens, bool reads_links = false);
  Selection select(xml::Element at, VariableId variable, const std::string& part);
  Selection reference(xml::Element at, const std::string& text);
  Selection call(xml::Element at, std::string_view function, const std::vector<std::string>& arguments);
  Selection by_attributes(xml::Element at);

  Process& process_;
  const Definitions& definitions_;
};

/// Refuses any child but these and `documentation`. "*" stands for the activities.
void allow_only(xml::Element parent, std::initializer_list<std::string_view> names);
[[nodiscard]] std::optional<Activity::Kind> kind_of(xml::Element element);
[[nodiscard]] bool is_bpel_space(std::string_view space);
[[nodiscard]] bool says_yes(xml::Element element, const char* attribute, bool otherwise = false);

}  // namespace trawl::bpel
