#pragma once

#include <set>

#include "lang/bpel/text/syntax.hpp"

namespace trawl::bpel {

/// The data that can decide what the processes do. Only there is it worth trying several values.
class Influence {
 public:
  /// `has_rivals`: correlation sets may have to tell conversations apart.
  Influence(const std::vector<Process>& processes, bool has_rivals);

  /// Before spread(): a part that a property tests, and the constant that it is compared with.
  void watch(const Process& process, const Selection& selection, const XPathToken& constant);
  /// Follows the copies backwards.
  void spread();

  [[nodiscard]] bool matters(const Process& process, VariableId variable, const std::string& part) const;

  /// The names and constants in the expressions that matter.
  std::set<std::string> names;
  std::set<std::string> strings;
  std::set<double> numbers;
  /// The variables, parts and elements that they order or add up.
  std::set<std::string> counted;

 private:
  void note(const Process& process, const Selection& selection);
  void note(const Process& process, const Expression& expression);
  void note_counted(const Process& process, const Expression& expression);
  void note_constant(const std::string& text, bool is_string);
  void note_constants(xml::Element literal);
  void seed(const Process& process, const Activity& activity, bool has_rivals);
  void follow(const Process& process, const Copy& copy);
  void follow_message(const Process& from, VariableId sent, const Process& to, VariableId received);

  const std::vector<Process>& processes_;
  /// Messages of one type are taken as one, since they travel between variables.
  std::set<std::pair<std::string, std::string>> parts_;
};

/// The text as a number of XPath, if it is one.
[[nodiscard]] std::optional<double> number_in(std::string_view text);

}  // namespace trawl::bpel
