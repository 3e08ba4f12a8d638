#include "lang/bpel/values/formulas.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/xml/path.hpp"
#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {
namespace {

bool is_printable(const std::string& text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

XPathTree read_of_field(std::size_t field) { return {XPathTree::Kind::read, std::to_string(field)}; }

std::string call_text(const char* function, const XPathTree& operand) {
  return xpath_text({XPathTree::Kind::call, function, {operand}});
}

}  // namespace

Formulas::Formulas() : script_(fmt::format("(define-fun inf () Real (* 2.0 {}))", real(0x1p1023))) {}

bool Formulas::is_regular_number(const SimpleType& type) { return type.is_number() && !type.is_partly_known; }

std::string Formulas::unknown(const char* sort) {
  script_ += fmt::format("(declare-const u{} {})", count_, sort);
  return fmt::format("u{}", count_++);
}

std::string Formulas::named(const char* sort, const std::string& formula) {
  script_ += fmt::format("(define-fun u{} () {} {})", count_, sort, formula);
  return fmt::format("u{}", count_++);
}

void Formulas::add_field(std::size_t field, const SimpleType& type) {
  const XPathTree& read = reads_.emplace_back(read_of_field(field));
  types_[xpath_text(read)] = type;
  if (!is_regular_number(type)) return;
  const Number own = open_number(type);
  numbers_[call_text(typed_function, read)] = own;
  numbers_[xpath_text(read)] = through_text(own);
}

Formulas::Unknowns Formulas::unknowns(std::size_t field) const {
  const std::string read = xpath_text(read_of_field(field));
  const auto number = numbers_.find(read),
             typed = numbers_.find(call_text(typed_function, read_of_field(field)));
  const std::string text = texts_.contains(read) ? texts_.at(read) : "";
  if (is_regular_number(types_.at(read))) return {typed->second, {}, text};
  return {number == numbers_.end() ? Number() : number->second,
          typed == numbers_.end() ? Number() : typed->second, text};
}

void Formulas::restrict_text(const std::string& read, const SimpleType& type) {
  const bool is_listed = !type.is_partly_known && !type.has_many_spellings() && !type.enumeration.empty();
  if (is_listed || !numbers_.contains(read)) texts_.try_emplace(read, unknown("String"));
  if (!texts_.contains(read)) return;
  const std::string& own = texts_.at(read);
  if (is_listed && std::ranges::all_of(type.enumeration, is_printable)) {
    std::string listed;
    for (const std::string& one : type.enumeration) listed += fmt::format(" (= {} \"{}\")", own, one);
    script_ += fmt::format("(assert (or{}))", listed);
    constants_.insert(type.enumeration.begin(), type.enumeration.end());
  } else if (type.base == "string" && !type.is_partly_known) {
    if (type.shortest > 0) script_ += fmt::format("(assert (>= (str.len {}) {}))", own, type.shortest);
    if (type.longest != SIZE_MAX) script_ += fmt::format("(assert (<= (str.len {}) {}))", own, type.longest);
  }
}

/// The solver cannot convert a text, so it is told what a number looks like.
void Formulas::tie_to_number(const std::string& read) {
  if (!texts_.contains(read) || !numbers_.contains(read)) return;
  const std::string& own = texts_.at(read);
  const Number& number = numbers_.at(read);
  const SimpleType& type = types_.at(read);
  const char* const digits = R"((re.+ (re.range "0" "9")))";
  const std::string point = fmt::format(R"((re.++ (str.to_re ".") {}))", digits);
  const std::string size =
      is_regular_number(type) && type.is_integer()
          ? digits
          : fmt::format(R"((re.union {1} (re.++ {0} (re.opt (re.union (str.to_re ".") {1})))))", digits,
                        point);
  const char* const space = type.collapses_space() ? R"((str.to_re ""))" : R"((re.* (re.range "\u{9}" " ")))";
  script_ += fmt::format(R"((assert (or {0} (str.in_re {1} (re.++ {2} (re.opt (str.to_re "-")) {3} {2})))))",
                         number.is_nan, own, space, size);
  if (is_regular_number(type))
    script_ += fmt::format(R"((assert (= {0} (or (= {1} "NaN") (= {1} "INF") (= {1} "-INF")))))",
                           number.is_nan, own);
  for (const auto& [other, unused] : types_)
    if (other < read && texts_.contains(other) && numbers_.contains(other))
      script_ += fmt::format("(assert (=> (= {} {}) {}))", own, texts_.at(other),
                             are_same(number, numbers_.at(other)));
}

/// It is also told what comes of each text that the atoms name.
void Formulas::tie_to_constants(const XPathTree& read) {
  const std::string key = xpath_text(read);
  const SimpleType& type = types_.at(key);
  const auto own = texts_.find(key), collapsed = texts_.find(call_text("normalize-space", read));
  const auto number = numbers_.find(key), typed = numbers_.find(call_text(typed_function, read));
  for (const std::string& one : constants_) {
    std::string facts;
    if (number != numbers_.end()) facts += ' ' + are_same(number->second, constant(xml::number_value(one)));
    if (typed != numbers_.end()) facts += ' ' + are_same(typed->second, constant(xml::typed_number(one)));
    if (collapsed != texts_.end()) {
      script_ += fmt::format("(assert (=> (= {} \"{}\") (and true{})))", collapsed->second, one, facts);
      facts += fmt::format(" (= {} \"{}\")", collapsed->second, xml::collapsed(one));
    }
    if (own == texts_.end()) continue;
    if (!type.is_partly_known && !type.has_many_spellings() && !type.allows(one)) facts = " false";
    script_ += fmt::format("(assert (=> (= {} \"{}\") (and true{})))", own->second, one, facts);
    if (!is_regular_number(type)) continue;
    const std::string is_same = same_texts(read, {XPathTree::Kind::string, one});
    script_ += fmt::format("(assert (= (= {} \"{}\") {}))", own->second, one, is_same);
  }
}

std::string Formulas::finish() {
  for (const auto& [read, type] : types_)
    if (!is_regular_number(type)) restrict_text(read, type);
  for (const XPathTree& read : reads_) {
    tie_to_number(xpath_text(read));
    tie_to_constants(read);
  }
  return script_;
}

/// The number of which the term is a text, or null.
const XPathTree* Formulas::spelled_number(const XPathTree& term) const {
  if (term.kind == XPathTree::Kind::read)
    return is_regular_number(types_.at(xpath_text(term))) ? &term : nullptr;
  if (term.kind != XPathTree::Kind::call || term.text != "string" || term.operands.size() != 1)
    return nullptr;
  return sort_of(term.operands[0]) == Sort::number ? &term.operands[0] : spelled_number(term.operands[0]);
}

/// An integer that tells the texts of one number apart. It is 0 for the one that XPath writes. To XPath the
/// texts of the infinities are no numbers, so they count among those of NaN.
std::string Formulas::spelling(const XPathTree& term) {
  if (term.kind == XPathTree::Kind::string) {
    if (is_printable(term.text)) constants_.insert(term.text);
    constexpr std::array<std::string_view, 4> infinities{"Infinity", "-Infinity", "INF", "-INF"};
    if (const auto* const at = std::ranges::find(infinities, term.text); at != infinities.end())
      return fmt::format("(- {})", at - infinities.begin() + 1);
    if (term.text == xml::number_text(xml::number_value(term.text))) return "0";
    return spellings_.try_emplace(xpath_text(term), std::to_string(spellings_.size() + 1)).first->second;
  }
  const XPathTree& source = *spelled_number(term);
  if (const auto found = spellings_.find(xpath_text(source)); found != spellings_.end()) return found->second;
  const bool is_field = source.kind == XPathTree::Kind::read;
  const Number own = is_field ? numbers_.at(call_text(typed_function, source)) : number(source);
  const std::string any = is_field ? unknown("Int") : "0";
  script_ += fmt::format("(assert (>= {} 0))", any);
  const std::string result =
      named("Int", fmt::format("(ite {0} 0 (ite (= {1} inf) (- {2}) (ite (= {1} (- inf)) (- {3}) {4})))",
                               own.is_nan, own.value, is_field ? 3 : 1, is_field ? 4 : 2, any));
  return spellings_[xpath_text(source)] = result;
}

std::string Formulas::same_texts(const XPathTree& left, const XPathTree& right) {
  const XPathTree *const a = spelled_number(left), *const b = spelled_number(right);
  if ((a == nullptr && left.kind != XPathTree::Kind::string) ||
      (b == nullptr && right.kind != XPathTree::Kind::string))
    return fmt::format("(= {} {})", text(left), text(right));
  for (const auto& [source, other] : {std::pair(a, &right), std::pair(b, &left)})
    if (source != nullptr && source->kind == XPathTree::Kind::read &&
        other->kind == XPathTree::Kind::string && !types_.at(xpath_text(*source)).has_form(other->text))
      return "false";
  const std::string first = spelling(left), second = spelling(right);
  const Number one = number(left), other = number(right);
  return fmt::format("(and {} (= {} {}))", are_same(one, other), first, second);
}

std::string Formulas::truth(const XPathTree& atom) {
  const XPathTree &left = atom.operands[0], &right = atom.operands[1];
  const bool searches_number = (atom.text == "contains" || atom.text == "starts-with") &&
                               spelled_number(left) != nullptr && right.kind == XPathTree::Kind::string;
  if (searches_number && right.text.find_first_not_of("-.0123456789INFanfity") != std::string::npos)
    return "false";
  if (atom.text == "contains") return fmt::format("(str.contains {} {})", text(left), text(right));
  if (atom.text == "starts-with") return fmt::format("(str.prefixof {} {})", text(right), text(left));
  if (!is_comparison(atom)) return unknown("Bool");
  const bool is_equality = atom.text == "=" || atom.text == "!=";
  std::string holds;
  if (is_equality && sort_of(left) != Sort::number && sort_of(right) != Sort::number) {
    holds = same_texts(left, right);
  } else {
    const Number a = number(left), b = number(right);
    holds = fmt::format("(and (not {}) (not {}) ({} {} {}))", a.is_nan, b.is_nan,
                        is_equality ? "=" : atom.text, a.value, b.value);
  }
  return atom.text == "!=" ? fmt::format("(not {})", holds) : holds;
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
  if (term.text == "normalize-space" && operands.size() == 1 && operands[0].kind == XPathTree::Kind::read &&
      types_.at(xpath_text(operands[0])).collapses_space())
    return text(operands[0]);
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
