#pragma once

#include <limits>

#include "lang/bpel/text/definitions.hpp"

namespace trawl::bpel {

/// The texts that a field may hold. Numbers and truth values count in their usual spelling only.
struct SimpleType {
  std::string base;  ///< the built-in type that it comes from; empty if nothing declares it
  std::vector<std::string> enumeration;
  /// One pattern of each list must match.
  std::vector<std::vector<std::string>> patterns;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  std::size_t shortest = 0;
  std::size_t longest = SIZE_MAX;
  std::size_t digits = SIZE_MAX;
  std::size_t fraction_digits = SIZE_MAX;
  /// allows() is true of some of its values only: it is a list, or a union, or a range of dates.
  bool is_partly_known = false;

  [[nodiscard]] bool is_integer() const;
  [[nodiscard]] bool is_number() const;
  /// Its range and its lengths are all that restricts it.
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] bool allows(const std::string& text) const;
  /// Nothing if there are too many to try.
  [[nodiscard]] std::optional<std::vector<std::string>> all_values() const;
  /// Values of no special meaning: as many as asked, if so many can be found.
  [[nodiscard]] std::vector<std::string> ordinary_values(std::size_t count) const;

  friend bool operator==(const SimpleType&, const SimpleType&) = default;
};

/// Whether it is the usual spelling of a number, and XPath would not write that number so: an infinity, or an
/// integer with more digits than a double keeps.
[[nodiscard]] bool is_beyond_xpath(const std::string& text);
/// The type that is defined within `holder`, if it has one, and else the one of that name.
[[nodiscard]] SimpleType simple_type(const Definitions& definitions, std::optional<xml::Element> holder,
                                     const QualifiedName& name);
/// Adds the facets of a `restriction`.
void restrict_type(SimpleType& type, xml::Element restriction);

}  // namespace trawl::bpel
