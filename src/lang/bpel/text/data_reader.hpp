#pragma once

#include "lang/bpel/rules/rules.hpp"

namespace trawl::bpel {

/// The names in scope at one point of a process, and the expressions and copies that use them. What it
/// refuses, it throws as an InputError.
class DataReader {
 public:
  DataReader(Process& process, const Definitions& definitions, const Dialect& dialect)
      : process_(process), definitions_(definitions), dialect_(dialect) {}

  [[nodiscard]] const Process& process() const noexcept { return process_; }
  [[nodiscard]] const Definitions& definitions() const noexcept { return definitions_; }
  [[nodiscard]] const Dialect& dialect() const noexcept { return dialect_; }

  /// The innermost comes last.
  std::vector<VariableId> visible_variables;
  std::vector<LinkId> visible_links;
  std::vector<std::size_t> visible_partner_links;
  std::vector<std::pair<std::string, ActivityId>> visible_exchanges;  ///< with their scopes
  std::size_t hidden_links = 0;  ///< so many of the visible ones lie beyond a border that no link crosses

  using Depth = std::array<std::size_t, 4>;
  [[nodiscard]] Depth depth() const;
  /// Forgets what was declared since.
  void leave(const Depth& depth);

  // Names, in data_reader.cpp.
  VariableId declare(Variable variable);
  /// From whichever of the three attributes it has.
  [[nodiscard]] Variable typed(xml::Element at, const char* message, const char* element,
                               const char* type) const;
  [[nodiscard]] VariableId named(xml::Element at, const std::string& name, bool is_set = false) const;
  /// `nothing` if the attribute is missing or opaque.
  [[nodiscard]] VariableId variable(xml::Element at, const char* attribute, bool is_set = false) const;
  [[nodiscard]] LinkId link(xml::Element at, const std::string& name) const;
  [[nodiscard]] const PartnerLink& partner_link(xml::Element at, const std::string& name) const;
  [[nodiscard]] Selection select(xml::Element at, VariableId variable, const std::string& part);
  [[nodiscard]] Selection property(xml::Element at, VariableId variable, const QualifiedName& name);

  // Expressions, in expression_reader.cpp.
  /// An attribute of `parent`, as in version 1.1, or else its child of that name.
  [[nodiscard]] Expression expression(xml::Element parent, const char* name);
  [[nodiscard]] Expression join_condition(xml::Element parent, const std::vector<LinkId>& incoming);

  // Copies, in copy_reader.cpp.
  /// The `from` of a copy or of a variable.
  [[nodiscard]] Copy source(xml::Element from);
  [[nodiscard]] Copy copy(xml::Element element);
  /// Refuses one whose ends cannot fit, and notes what the run must check.
  void check_types(xml::Element at, Copy& copy) const;

 private:
  /// Whether an expression has a node that its paths may start from, or only reads links.
  enum class Role : std::uint8_t { value, query, join };

  Expression compile(xml::Element at, std::vector<XPathToken> tokens, Role role);
  void settle_path_starts(xml::Element at, std::vector<XPathToken>& tokens);
  Selection reference(xml::Element at, const std::string& text);
  Selection call(xml::Element at, std::string_view function, const std::vector<std::string>& arguments);
  Selection by_attributes(xml::Element at);
  Selection target(xml::Element to);

  Process& process_;
  const Definitions& definitions_;
  const Dialect& dialect_;
  std::vector<LinkId> incoming_;  ///< of the activity whose join condition is being read
};

inline constexpr std::string_view opaque_mark = "##opaque";

/// Refuses any child but these. "*" stands for the activities.
void allow_only(xml::Element parent, std::initializer_list<std::string_view> names);
[[nodiscard]] std::optional<Activity::Kind> kind_of(xml::Element element);
[[nodiscard]] bool is_bpel_space(std::string_view space);
[[nodiscard]] bool says_yes(xml::Element element, const char* attribute, bool otherwise = false);
[[nodiscard]] bool is_marked_opaque(xml::Element element);
/// A service reference, by WS-Addressing.
[[nodiscard]] Piece endpoint_of(const std::string& address);

}  // namespace trawl::bpel
