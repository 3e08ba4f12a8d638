#pragma once

#include "lang/bpel/values/fields.hpp"

namespace trawl::bpel {

/// Writes terms in SMT-LIB. The formulas allow all that the terms can do, and maybe more: a function without
/// a counterpart may give anything, and an operation that may round gives anything within the error of a
/// double.
class Formulas {
 public:
  /// The names of a field's unknowns. A number has the first two only, and a text those that are used.
  struct Unknowns {
    std::string value;
    std::string is_nan;
    std::string text;
  };

  void add_field(std::size_t field, const SimpleType& type);
  [[nodiscard]] std::string truth(const XPathTree& atom);
  /// The declarations and assertions that the truths depend on.
  [[nodiscard]] std::string finish();
  [[nodiscard]] Unknowns unknowns(std::size_t field) const;

  /// Whether each value is a number, and has one spelling.
  [[nodiscard]] static bool is_regular_number(const SimpleType& type);
  /// As a constant of the sort Real.
  [[nodiscard]] static std::string real(double value);

 private:
  struct Number {
    std::string value;
    std::string is_nan = "false";
    /// If it is finite, the number is whole, and no larger than this.
    double whole_within = std::numeric_limits<double>::infinity();
  };

  std::string unknown(const char* sort);
  Number any_number() { return {unknown("Real"), unknown("Bool")}; }
  Number number(const XPathTree& term);
  Number new_number(const XPathTree& term);
  Number arithmetic(const XPathTree& term);
  Number rounded(Number exact);
  std::string text(const XPathTree& term);
  std::string new_text(const XPathTree& term);
  const XPathTree* spelled_number(const XPathTree& term) const;

  std::map<std::string, SimpleType> types_;  ///< by the text of a read
  std::map<std::string, Number> numbers_;
  std::map<std::string, std::string> texts_;
  std::set<std::string> constants_;
  std::string script_;
  std::size_t count_ = 0;
};

}  // namespace trawl::bpel
