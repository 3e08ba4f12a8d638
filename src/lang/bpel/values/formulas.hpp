#pragma once

#include "lang/bpel/values/fields.hpp"

namespace trawl::bpel {

/// Writes terms in SMT-LIB. The formulas allow all that the terms can do, and maybe more: a function without
/// a counterpart may give anything, and an operation that may round gives anything within the error of a
/// double. An infinity is 2^1024.
class Formulas {
 public:
  struct Number {
    std::string value;
    std::string is_nan = "false";
    bool is_whole = false;
    /// Bounds on its magnitude, unless it is zero. The first is finite if the number always is.
    double within = std::numeric_limits<double>::infinity();
    double above = 0;
  };
  /// The names of a field's unknowns. Those that are not used are empty.
  struct Unknowns {
    Number number;
    Number typed;  ///< of a text, as a variable of a numeric type reads it
    std::string text;
  };

  Formulas();
  void add_field(std::size_t field, const SimpleType& type);
  [[nodiscard]] std::string truth(const XPathTree& atom);
  /// The declarations and assertions that the truths depend on.
  [[nodiscard]] std::string finish();
  [[nodiscard]] Unknowns unknowns(std::size_t field) const;

  /// Whether each value is one number.
  [[nodiscard]] static bool is_regular_number(const SimpleType& type);
  /// As a constant of the sort Real.
  [[nodiscard]] static std::string real(double value);

 private:
  std::string unknown(const char* sort);
  std::string named(const char* sort, const std::string& formula);
  std::string text(const XPathTree& term);
  std::string new_text(const XPathTree& term);
  const XPathTree* spelled_number(const XPathTree& term) const;
  std::string spelling(const XPathTree& term);
  std::string same_texts(const XPathTree& left, const XPathTree& right);
  void restrict_text(const std::string& read, const SimpleType& type);
  void tie_to_number(const std::string& read);
  void tie_to_constants(const XPathTree& read);

  // Numbers, in formulas_numbers.cpp.
  [[nodiscard]] static Number constant(double value);
  [[nodiscard]] static std::string are_same(const Number& one, const Number& other);
  Number any_number(double within = std::numeric_limits<double>::infinity());
  Number open_number(const SimpleType& type);
  Number number(const XPathTree& term);
  Number new_number(const XPathTree& term);
  Number typed_number(const XPathTree& text);
  Number through_text(Number number);
  Number arithmetic(const XPathTree& term);
  Number remainder(const Number& a, const Number& b);
  Number rounded(Number exact);
  Number with_infinities(const std::string& operation, const Number& a, const Number& b, Number finite);

  std::vector<XPathTree> reads_;
  std::map<std::string, SimpleType> types_;  ///< these maps are by the text of a term
  std::map<std::string, Number> numbers_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::string> spellings_;
  std::set<std::string> constants_;
  std::string script_;
  std::size_t count_ = 0;
};

}  // namespace trawl::bpel
