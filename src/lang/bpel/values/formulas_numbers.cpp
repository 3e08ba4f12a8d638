// The doubles of XPath, as formulas about real numbers.

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/text/xpath_tree.hpp"
#include "lang/bpel/values/formulas.hpp"

namespace trawl::bpel {
namespace {

constexpr double exact_within = 0x1p53;

std::string is_infinite(const Formulas::Number& number) {
  return std::isinf(number.within) ? fmt::format("(or (= {0} inf) (= {0} (- inf)))", number.value) : "false";
}

std::string either(const std::string& one, const std::string& other) {
  return one == "false" ? other : other == "false" ? one : fmt::format("(or {} {})", one, other);
}

}  // namespace

std::string Formulas::real(double value) {
  if (std::isinf(value)) return value < 0 ? "(- inf)" : "inf";
  std::string digits = fmt::format("{:.1080f}", std::abs(value));
  digits.erase(digits.find_last_not_of('0') + 1);
  return value < 0 ? fmt::format("(- {}0)", digits) : digits + '0';
}

Formulas::Number Formulas::constant(double value) {
  if (std::isnan(value)) return {"0.0", "true", true, 0, 1};
  return {real(value), "false", value == std::floor(value), std::abs(value),
          value == 0 ? 1 : std::abs(value)};
}

std::string Formulas::are_same(const Number& one, const Number& other) {
  return fmt::format("(ite {0} {1} (and (not {1}) (= {2} {3})))", one.is_nan, other.is_nan, one.value,
                     other.value);
}

Formulas::Number Formulas::any_number(double within) {
  Number any{unknown("Real"), unknown("Bool"), false, within};
  script_ += fmt::format("(assert (<= {} {} {}))", real(-within), any.value, real(within));
  return any;
}

Formulas::Number Formulas::open_number(const SimpleType& type) {
  const double limit = type.is_floating() ? HUGE_VAL : std::pow(10.0, most_decimal_digits);
  auto [least, most] = type.range_as_read();
  least = std::max(least, -limit);
  most = std::min(most, limit);
  Number own{.value = type.is_integer() ? fmt::format("(to_real {})", unknown("Int")) : unknown("Real"),
             .is_whole = type.is_integer(),
             .within = std::max(-least, most),
             .above = type.is_integer() ? 1 : 1 / limit};
  if (type.allows("NaN")) own.is_nan = unknown("Bool");
  script_ += fmt::format("(assert (<= {} {} {}))", real(least), own.value, real(most));
  std::string listed;
  for (const std::string& one : type.enumeration)
    listed += ' ' + are_same(own, constant(xml::typed_number(one)));
  if (!listed.empty()) script_ += fmt::format("(assert (or{}))", listed);
  return own;
}

Formulas::Number Formulas::number(const XPathTree& term) {
  const std::string key = xpath_text(term);
  if (const auto found = numbers_.find(key); found != numbers_.end()) return found->second;
  const Number fresh = new_number(term);
  return numbers_[key] = fresh;
}

/// XPath cannot read the text of an infinity.
Formulas::Number Formulas::through_text(Number number) {
  if (std::isfinite(number.within)) return number;
  number.is_nan = named("Bool", either(number.is_nan, is_infinite(number)));
  number.within = DBL_MAX;
  return number;
}

/// It differs from number() only where that gives NaN.
Formulas::Number Formulas::typed_number(const XPathTree& text) {
  const XPathTree* const source = spelled_number(text);
  if (source != nullptr && source->kind == XPathTree::Kind::read)
    return number({XPathTree::Kind::call, typed_function, {*source}});
  Number plain = number(text);
  if (source != nullptr) return plain;
  Number any = any_number();
  script_ += fmt::format("(assert (or {} {}))", plain.is_nan, are_same(plain, any));
  return any;
}

Formulas::Number Formulas::new_number(const XPathTree& term) {
  if (term.kind <= XPathTree::Kind::number) return constant(xml::number_value(term.text));
  if (term.kind == XPathTree::Kind::operation) return arithmetic(term);
  if (term.text == "true" || term.text == "false") return constant(term.text == "true" ? 1 : 0);
  const double within = sort_of(term) == Sort::number ? HUGE_VAL : DBL_MAX;
  if (term.kind != XPathTree::Kind::call || term.operands.size() != 1) return any_number(within);
  const XPathTree& operand = term.operands[0];
  if (term.text == typed_function) return typed_number(operand);
  if (term.text == "number") return number(operand);
  if ((term.text == "string" || term.text == "normalize-space") && sort_of(operand) != Sort::boolean)
    return through_text(number(operand));
  if (term.text == "string-length")
    return {fmt::format("(to_real (str.len {}))", text(operand)), "false", true, 0x1p32, 1};
  if (term.text != "floor" && term.text != "ceiling" && term.text != "round") return any_number(within);
  const Number given = number(operand);
  return {term.text == "ceiling" ? fmt::format("(- (to_real (to_int (- {}))))", given.value)
                                 : fmt::format("(to_real (to_int (+ {} {})))", given.value,
                                               term.text == "round" ? "0.5" : "0.0"),
          given.is_nan, true, given.within + 1, 1};
}

Formulas::Number Formulas::rounded(Number exact) {
  if (exact.is_whole && exact.within <= exact_within) return exact;
  std::string result = unknown("Real");
  // The smallest doubles keep fewer digits, and at last none.
  const std::string underflow =
      exact.above >= DBL_MIN
          ? "false"
          : fmt::format("(and (< 0.0 e {1}) (<= 0.0 {0} {1})) (and (< (- {1}) e 0.0) (<= (- {1}) {0} 0.0))",
                        result, real(DBL_MIN));
  script_ += fmt::format(
      "(assert (let ((e {0})) (let ((low (* e {2})) (high (* e {3})))"
      " (or (<= low {1} high) (<= high {1} low) {4}))))",
      exact.value, result, real(1 - 0x1p-52), real(1 + 0x1p-52), underflow);
  if (exact.is_whole)
    script_ += fmt::format("(assert (=> (<= {} {} {}) (= {} {})))", real(-exact_within), exact.value,
                           real(exact_within), result, exact.value);
  if (std::isinf(exact.within * 2))
    result = named("Real", fmt::format("(ite (> {0} {1}) inf (ite (< {0} (- {1})) (- inf) {0}))", result,
                                       real(DBL_MAX)));
  return {result, exact.is_nan, exact.is_whole, exact.within * 2, exact.above / 2};
}

/// IEEE 754, 6.1 and 7.2. A difference is passed as a sum.
Formulas::Number Formulas::with_infinities(const std::string& operation, const Number& a, const Number& b,
                                           Number finite) {
  if (std::isfinite(a.within) && std::isfinite(b.within)) return finite;
  const std::string first = is_infinite(a), second = is_infinite(b);
  const std::string signed_infinity =
      fmt::format("(ite (= (< {} 0.0) (< {} 0.0)) inf (- inf))", a.value, b.value);
  const bool is_sum = operation == "+", is_product = operation == "*";
  const std::string is_invalid =
      is_product
          ? fmt::format("(or (and {} (= {} 0.0)) (and {} (= {} 0.0)))", first, b.value, second, a.value)
          : fmt::format("(and {} {} {})", first, second,
                        is_sum ? fmt::format("(distinct {} {})", a.value, b.value) : "true");
  finite.value = named(
      "Real", fmt::format("(ite {} {} (ite {} {} {}))", first, is_sum ? a.value : signed_infinity, second,
                          is_sum       ? b.value
                          : is_product ? signed_infinity
                                       : "0.0",
                          finite.value));
  finite.is_nan = named("Bool", either(finite.is_nan, is_invalid));
  finite.within = HUGE_VAL;
  return finite;
}

/// By a constant that is neither zero nor NaN.
Formulas::Number Formulas::remainder(const Number& a, const Number& b) {
  const bool is_whole = a.is_whole && b.is_whole;
  const auto rest = [&](const std::string& positive) {
    return is_whole ? fmt::format("(to_real (mod (to_int {}) {}))", positive, xml::number_text(b.within))
                    : fmt::format("(- {0} (* {1} (to_real (to_int (/ {0} {1})))))", positive, real(b.within));
  };
  return {fmt::format("(ite (>= {} 0.0) {} (- {}))", a.value, rest(a.value),
                      rest(fmt::format("(- {})", a.value))),
          either(a.is_nan, is_infinite(a)), is_whole, b.within,
          is_whole ? 1 : std::min(a.above, b.above) / exact_within};
}

Formulas::Number Formulas::arithmetic(const XPathTree& term) {
  const Number a = number(term.operands[0]);
  Number b = number(term.operands.back());
  if (term.text == "-") b.value = fmt::format("(- {})", b.value);
  if (term.operands.size() == 1) return b;
  const std::string is_nan = either(a.is_nan, b.is_nan);
  const bool is_whole = a.is_whole && b.is_whole;
  if (term.text == "+" || term.text == "-") {
    // A sum never underflows, since the smallest doubles add up exactly.
    Number sum =
        rounded({fmt::format("(+ {} {})", a.value, b.value), is_nan, is_whole, a.within + b.within, 1});
    sum.above = is_whole ? 1 : std::min(a.above, b.above) / exact_within;
    return with_infinities("+", a, b, sum);
  }
  if (term.text == "*")
    return with_infinities("*", a, b,
                           rounded({fmt::format("(* {} {})", a.value, b.value), is_nan, is_whole,
                                    std::fmax(a.within * b.within, 0.0), a.above * b.above}));
  const bool is_safe = term.operands[1].kind <= XPathTree::Kind::number && b.within > 0;
  if (term.text == "mod") return is_safe ? remainder(a, b) : any_number();
  Number quotient =
      with_infinities("div", a, b,
                      rounded({fmt::format("(/ {} {})", a.value, b.value), is_nan, false,
                               std::fmax(a.within / b.above, 0.0), std::fmin(a.above / b.within, DBL_MAX)}));
  if (is_safe) return quotient;
  // A zero has a sign, which is not followed.
  quotient.value = named("Real", fmt::format("(ite (= {} 0.0) (ite {} inf (- inf)) {})", b.value,
                                             unknown("Bool"), quotient.value));
  quotient.is_nan =
      named("Bool", fmt::format("(or {} (and (= {} 0.0) (= {} 0.0)))", quotient.is_nan, a.value, b.value));
  quotient.within = HUGE_VAL;
  return quotient;
}

}  // namespace trawl::bpel
