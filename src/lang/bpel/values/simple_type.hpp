#pragma once

#include <limits>

#include "lang/bpel/text/definitions.hpp"

namespace trawl::bpel {

/// On each side of the point. XML Schema lets a processor set such a limit, if it is 18 or more.
inline constexpr int most_decimal_digits = 100;

/// The texts that a field may hold once its message has been received.
struct SimpleType {
  std::string base;  ///< the built-in type that it comes from; empty if nothing declares it
  std::vector<std::string> enumeration;
  /// One pattern of each list must match.
  std::vector<std::vector<std::string>> patterns;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  /// These are the doubles next to an exclusive bound.
  bool is_least_open = false;
  bool is_most_open = false;
  std::size_t shortest = 0;
  std::size_t longest = SIZE_MAX;
  std::size_t digits = SIZE_MAX;
  std::size_t fraction_digits = SIZE_MAX;
  /// allows() is true of some of its values only: it is a list, or a union, or a range of dates.
  bool is_partly_known = false;

  [[nodiscard]] bool is_integer() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_floating() const { return base == "float" || base == "double"; }
  /// Its range and its lengths are all that restricts it.
  [[nodiscard]] bool is_plain() const;
  /// Whether one value has more texts than can be listed, as 5 has "05" and "005".
  [[nodiscard]] bool has_many_spellings() const;
  /// Whether received() leaves no space that normalize-space() would remove.
  [[nodiscard]] bool collapses_space() const;
  /// The range of the numbers that XPath reads. Rounding may take them past `least` and `most`.
  [[nodiscard]] std::pair<double, double> range_as_read() const;
  /// What a process gets of a text in a message: without the space that the type ignores, and a number in a
  /// form that XPath 1.0 can read.
  [[nodiscard]] std::string received(std::string text) const;
  /// Of a numeric type, whether a received text may look so, whatever the facets say.
  [[nodiscard]] bool has_form(const std::string& text) const;
  [[nodiscard]] bool allows(const std::string& text) const;
  /// A text of each value, and each text unless it has many. Nothing if there are too many to try.
  [[nodiscard]] std::optional<std::vector<std::string>> all_values() const;
  /// Values of no special meaning: as many as asked, if so many can be found.
  [[nodiscard]] std::vector<std::string> ordinary_values(std::size_t count) const;

  friend bool operator==(const SimpleType&, const SimpleType&) = default;
};

/// The type that is defined within `holder`, if it has one, and else the one of that name.
[[nodiscard]] SimpleType simple_type(const Definitions& definitions, std::optional<xml::Element> holder,
                                     const QualifiedName& name);
/// Leaves it only these values.
void restrict_to(SimpleType& type, const std::vector<std::string>& values);
/// Adds the facets of a `restriction`.
void restrict_type(SimpleType& type, xml::Element restriction);

}  // namespace trawl::bpel
