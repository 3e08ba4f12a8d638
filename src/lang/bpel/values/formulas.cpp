#include "lang/bpel/values/formulas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {
namespace {

constexpr double exact_within = 0x1p53;
/// Below this, products of a few numbers do not overflow.
constexpr double largest_open_number = 1e30;

bool is_printable(const std::string& text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

std::string read_text(std::size_t field) {
  return xpath_text({XPathTree::Kind::read, std::to_string(field)});
}

}  // namespace

bool Formulas::is_regular_number(const SimpleType& type) {
  return type.is_number() && !type.is_partly_known &&
         std::ranges::all_of(type.enumeration, [](const std::string& one) {
           return one == xml::number_text(xml::number_value(one));
         });
}

std::string Formulas::real(double value) {
  std::string digits = fmt::format("{:.1080f}", std::abs(value));
  digits.erase(digits.find_last_not_of('0') + 1);
  return value < 0 ? fmt::format("(- {}0)", digits) : digits + '0';
}

std::string Formulas::unknown(const char* sort) {
  script_ += fmt::format("(declare-const u{} {})", count_, sort);
  return fmt::format("u{}", count_++);
}

void Formulas::add_field(std::size_t field, const SimpleType& type) {
  const std::string read = read_text(field);
  types_[read] = type;
  if (!is_regular_number(type)) return;
  Number& own = numbers_[read];
  own.value = type.is_integer() ? fmt::format("(to_real {})", unknown("Int")) : unknown("Real");
  if (type.allows("NaN")) own.is_nan = unknown("Bool");
  if (type.is_integer()) own.whole_within = std::min(largest_open_number, std::max(-type.least, type.most));
  script_ += fmt::format("(assert (<= {} {} {}))", real(std::max(type.least, -largest_open_number)),
                         own.value, real(std::min(type.most, largest_open_number)));
  std::string listed;
  for (const std::string& one : type.enumeration)
    listed +=
        one == "NaN" ? ' ' + own.is_nan : fmt::format(" (= {} {})", own.value, real(xml::number_value(one)));
  if (!listed.empty()) script_ += fmt::format("(assert (or{}))", listed);
}

Formulas::Unknowns Formulas::unknowns(std::size_t field) const {
  const std::string read = read_text(field);
  Unknowns found;
  if (const auto number = numbers_.find(read); number != numbers_.end())
    found = {number->second.value, number->second.is_nan};
  if (texts_.contains(read) && !is_regular_number(types_.at(read))) found.text = texts_.at(read);
  return found;
}

std::string Formulas::finish() {
  for (const auto& [read, type] : types_) {
    if (is_regular_number(type)) continue;
    const bool is_listed = !type.is_partly_known && !type.enumeration.empty();
    if (is_listed || !numbers_.contains(read)) texts_.try_emplace(read, unknown("String"));
    if (!texts_.contains(read)) continue;
    const std::string& own = texts_.at(read);
    if (is_listed && std::ranges::all_of(type.enumeration, is_printable)) {
      std::string listed;
      for (const std::string& one : type.enumeration) listed += fmt::format(" (= {} \"{}\")", own, one);
      script_ += fmt::format("(assert (or{}))", listed);
      constants_.insert(type.enumeration.begin(), type.enumeration.end());
    } else if (type.base == "string" && !type.is_partly_known) {
      if (type.shortest > 0) script_ += fmt::format("(assert (>= (str.len {}) {}))", own, type.shortest);
      if (type.longest != SIZE_MAX)
        script_ += fmt::format("(assert (<= (str.len {}) {}))", own, type.longest);
    }
    if (!numbers_.contains(read)) continue;
    const Number& number = numbers_.at(read);
    for (const std::string& constant : constants_) {
      const double value = xml::number_value(constant);
      script_ += fmt::format("(assert (=> (= {} \"{}\") {}))", own, constant,
                             std::isnan(value) ? number.is_nan
                                               : fmt::format("(and (not {}) (= {} {}))", number.is_nan,
                                                             number.value, real(value)));
    }
  }
  return script_;
}

/// The number whose usual spelling the term is, or null.
const XPathTree* Formulas::spelled_number(const XPathTree& term) const {
  if (term.kind == XPathTree::Kind::read)
    return is_regular_number(types_.at(xpath_text(term))) ? &term : nullptr;
  if (term.kind != XPathTree::Kind::call || term.text != "string" || term.operands.size() != 1)
    return nullptr;
  return sort_of(term.operands[0]) == Sort::number ? &term.operands[0] : spelled_number(term.operands[0]);
}

std::string Formulas::truth(const XPathTree& atom) {
  const XPathTree &left = atom.operands[0], &right = atom.operands[1];
  if (atom.text == "contains") return fmt::format("(str.contains {} {})", text(left), text(right));
  if (atom.text == "starts-with") return fmt::format("(str.prefixof {} {})", text(right), text(left));
  if (!is_comparison(atom)) return unknown("Bool");
  const bool is_equality = atom.text == "=" || atom.text == "!=";
  const auto is_spelled = [this](const XPathTree& one) {
    return spelled_number(one) != nullptr || one.kind == XPathTree::Kind::string;
  };
  const auto is_misspelled = [](const XPathTree& one) {
    return one.kind == XPathTree::Kind::string && one.text != xml::number_text(xml::number_value(one.text)) &&
           !one.text.ends_with("Infinity");
  };
  const bool of_texts = is_equality && sort_of(left) != Sort::number && sort_of(right) != Sort::number;
  const auto is_beyond = [](const XPathTree& one) {
    return one.kind == XPathTree::Kind::string && is_beyond_xpath(one.text);
  };
  if (of_texts && is_spelled(left) && is_spelled(right) && (is_beyond(left) || is_beyond(right)))
    return unknown("Bool");
  std::string holds;
  if (of_texts && !(is_spelled(left) && is_spelled(right))) {
    holds = fmt::format("(= {} {})", text(left), text(right));
  } else if (of_texts && (is_misspelled(left) || is_misspelled(right))) {
    holds = "false";
  } else {
    const Number a = number(left), b = number(right);
    holds = fmt::format("(and (not {}) (not {}) ({} {} {}))", a.is_nan, b.is_nan,
                        is_equality ? "=" : atom.text, a.value, b.value);
    if (of_texts) holds = fmt::format("(or {} (and {} {}))", holds, a.is_nan, b.is_nan);
  }
  return atom.text == "!=" ? fmt::format("(not {})", holds) : holds;
}

Formulas::Number Formulas::number(const XPathTree& term) {
  const std::string key = xpath_text(term);
  if (const auto found = numbers_.find(key); found != numbers_.end()) return found->second;
  const Number fresh = new_number(term);
  return numbers_[key] = fresh;
}

Formulas::Number Formulas::new_number(const XPathTree& term) {
  if (term.kind <= XPathTree::Kind::number) {
    const double value = xml::number_value(term.text);
    if (std::isnan(value)) return {"0.0", "true", 0};
    return value == std::floor(value) ? Number{real(value), "false", std::abs(value)} : Number{real(value)};
  }
  if (term.kind == XPathTree::Kind::operation) return arithmetic(term);
  if (term.kind != XPathTree::Kind::call) return any_number();
  if (term.text == "true" || term.text == "false") return {term.text == "true" ? "1.0" : "0.0", "false", 1};
  if (term.operands.size() != 1) return any_number();
  const XPathTree& operand = term.operands[0];
  if (term.text == "number" || (term.text == "string" && sort_of(operand) != Sort::boolean))
    return number(operand);
  if (term.text == "string-length")
    return {fmt::format("(to_real (str.len {}))", text(operand)), "false", 0x1p32};
  if (term.text != "floor" && term.text != "ceiling" && term.text != "round") return any_number();
  Number whole = number(operand);
  whole.value = term.text == "ceiling" ? fmt::format("(- (to_real (to_int (- {}))))", whole.value)
                                       : fmt::format("(to_real (to_int (+ {} {})))", whole.value,
                                                     term.text == "round" ? "0.5" : "0.0");
  return whole;
}

Formulas::Number Formulas::rounded(Number exact) {
  if (exact.whole_within <= exact_within) return exact;
  const std::string result = unknown("Real");
  script_ += fmt::format(
      "(assert (let ((e {0})) (let ((low (* e {2})) (high (* e {3})))"
      " (or (<= low {1} high) (<= high {1} low)))))",
      exact.value, result, real(1 - 0x1p-52), real(1 + 0x1p-52));
  if (std::isfinite(exact.whole_within))
    script_ += fmt::format("(assert (=> (<= {} {} {}) (= {} {})))", real(-exact_within), exact.value,
                           real(exact_within), result, exact.value);
  return {result, exact.is_nan, exact.whole_within * 2};
}

Formulas::Number Formulas::arithmetic(const XPathTree& term) {
  const Number a = number(term.operands[0]);
  if (term.operands.size() == 1) return {fmt::format("(- {})", a.value), a.is_nan, a.whole_within};
  const Number b = number(term.operands[1]);
  const std::string is_nan = a.is_nan == "false" ? b.is_nan : fmt::format("(or {} {})", a.is_nan, b.is_nan);
  if (term.text != "div" && term.text != "mod") {
    const bool are_whole = std::isfinite(a.whole_within) && std::isfinite(b.whole_within);
    return rounded(
        {fmt::format("({} {} {})", term.text, a.value, b.value), is_nan,
         term.text == "*" && are_whole ? a.whole_within * b.whole_within : a.whole_within + b.whole_within});
  }
  const XPathTree& divisor = term.operands[1];
  const double constant = divisor.kind <= XPathTree::Kind::number ? xml::number_value(divisor.text) : 0;
  const bool is_safe = constant > 0 || constant < 0;
  if (term.text == "mod") {
    if (!is_safe) return any_number();
    const auto rest = [&](const std::string& positive) {
      return std::isfinite(a.whole_within) && std::isfinite(b.whole_within)
                 ? fmt::format("(to_real (mod (to_int {}) {}))", positive,
                               xml::number_text(std::abs(constant)))
                 : fmt::format("(- {0} (* {1} (to_real (to_int (/ {0} {1})))))", positive,
                               real(std::abs(constant)));
    };
    return {fmt::format("(ite (>= {} 0.0) {} (- {}))", a.value, rest(a.value),
                        rest(fmt::format("(- {})", a.value))),
            is_nan, std::isfinite(a.whole_within) ? b.whole_within : a.whole_within};
  }
  Number quotient = rounded({fmt::format("(/ {} {})", a.value, b.value), is_nan});
  if (is_safe) return quotient;
  // A division by zero may give anything.
  const Number any = any_number();
  return {fmt::format("(ite (= {} 0.0) {} {})", b.value, any.value, quotient.value),
          fmt::format("(ite (= {} 0.0) {} {})", b.value, any.is_nan, is_nan)};
}

std::string Formulas::text(const XPathTree& term) {
  const std::string key = xpath_text(term);
  if (const auto found = texts_.find(key); found != texts_.end()) return found->second;
  const std::string fresh = new_text(term);
  return texts_[key] = fresh;
}

std::string Formulas::new_text(const XPathTree& term) {
  if (term.kind == XPathTree::Kind::string && is_printable(term.text)) {
    constants_.insert(term.text);
    return '"' + term.text + '"';
  }
  const std::vector<XPathTree>& operands = term.operands;
  if (term.kind != XPathTree::Kind::call) return unknown("String");
  if (term.text == "string" && operands.size() == 1) return text(operands[0]);
  if (term.text == "concat" && operands.size() > 1) {
    std::string all;
    for (const XPathTree& operand : operands) all += ' ' + text(operand);
    return fmt::format("(str.++{})", all);
  }
  const auto count_at = [&](std::size_t index) {
    const bool is_count = operands[index].kind == XPathTree::Kind::number &&
                          operands[index].text.size() < 9 &&
                          operands[index].text.find_first_not_of("0123456789") == std::string::npos;
    return is_count ? std::stoi(operands[index].text) : 0;
  };
  if (term.text == "substring" && operands.size() == 3 && count_at(1) > 0 && count_at(2) > 0)
    return fmt::format("(str.substr {} {} {})", text(operands[0]), count_at(1) - 1, count_at(2));
  return unknown("String");
}

}  // namespace trawl::bpel
