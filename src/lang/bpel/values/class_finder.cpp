#include "lang/bpel/values/class_finder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/values/spelling.hpp"

namespace trawl::bpel {
namespace {

/// Z3 counts its own work, so that it gives up at the same point on every machine.
constexpr std::size_t solver_effort = 2'000'000;

/// Of "(- (/ 1.0 3.0))" and the like.
double rational_value(std::string text) {
  const double sign = text.find('-') == text.npos ? 1 : -1;
  std::ranges::replace_if(
      text, [](char c) { return c == '(' || c == ')' || c == '/' || c == '-'; }, ' ');
  const std::vector<std::string> numbers = xml::words(text);
  // Either may be too large for a double.
  const auto part = [&numbers](std::size_t index) {
    return std::strtold(numbers.at(index).c_str(), nullptr);
  };
  const long double size = part(0) / (numbers.size() > 1 ? part(1) : 1);
  return sign * (size > DBL_MAX ? HUGE_VAL
                 : size > 0     ? std::max(static_cast<double>(size), DBL_TRUE_MIN)
                                : 0);
}

/// Near the ends of the doubles, the solver is after an overflow or an underflow. The very end is surest.
std::vector<std::string> number_readings(double number) {
  if (std::isinf(number)) return {number < 0 ? "-INF" : "INF"};
  std::vector<std::string> texts{xml::number_text(number)};
  if (std::abs(number) > 1e150) texts.push_back(xml::number_text(std::copysign(DBL_MAX, number)));
  if (std::abs(number) < 1e-150 && number != 0)
    texts.push_back(xml::number_text(std::copysign(DBL_TRUE_MIN, number)));
  return texts;
}

/// Of a string constant. Any letter will do for a character that the solver had to escape.
std::string string_value(const std::string& constant) {
  std::string text;
  for (std::size_t at = 1; at + 1 < constant.size(); ++at) {
    const bool is_escape = constant[at] == '\\';
    text += is_escape ? 'x' : constant[at];
    if (is_escape)
      at = constant.compare(at, 3, "\\u{") == 0 ? std::min(constant.find('}', at), constant.size())
                                                : at + (constant[at + 1] == 'x' ? 3 : 1);
    else if (constant[at] == '"')
      ++at;
  }
  return text;
}

}  // namespace

ClassFinder::ClassFinder(const std::vector<std::size_t>& fields, const std::vector<SimpleType>& types,
                         const std::vector<XPathTree>& atoms)
    : atoms_(atoms.size()) {
  std::set<std::size_t> spelled;
  for (const XPathTree& atom : atoms) add_spelled_fields(atom, false, spelled);
  has_texts_ = !spelled.empty() || std::ranges::any_of(types, [](const SimpleType& type) {
    return !Formulas::is_regular_number(type) || !type.patterns.empty() ||
           type.range_as_read() != std::pair(type.least, type.most);
  });
  Formulas formulas;
  for (std::size_t index = 0; index < fields.size(); ++index) formulas.add_field(fields[index], types[index]);
  std::string truths;
  for (std::size_t index = 0; index < atoms.size(); ++index)
    truths += fmt::format("(define-fun a{} () Bool {})", index, formulas.truth(atoms[index]));
  is_broken_ =
      !solver_.run(fmt::format("(set-option :rlimit {}){}{}", solver_effort, formulas.finish(), truths))
           .empty();
  for (const std::size_t field : fields) unknowns_.push_back(formulas.unknowns(field));
}

void ClassFinder::exclude(const std::vector<bool>& truths) {
  std::string differs;
  for (std::size_t index = 0; index < atoms_; ++index)
    differs += truths[index] ? fmt::format(" (not a{})", index) : fmt::format(" a{}", index);
  solver_.run(fmt::format("(assert (or{}))", differs));
}

std::string ClassFinder::value_of(const std::string& term) {
  return std::string(xml::trimmed(solver_.run(fmt::format("(eval {} :completion true)", term))));
}

double ClassFinder::number_in(const Formulas::Number& number) {
  return value_of(number.is_nan) == "true" ? std::nan("") : rational_value(value_of(number.value));
}

std::vector<std::vector<std::string>> ClassFinder::read_model(std::string& same_again) {
  std::vector<std::vector<std::string>> readings;
  for (const auto& [number, typed, text] : unknowns_) {
    std::vector<std::string>& own = readings.emplace_back();
    if (!number.value.empty()) {
      const double value = number_in(number);
      own = number_readings(value);
      same_again += std::isnan(value) ? ' ' + number.is_nan
                                      : fmt::format(" (not {}) (= {} {})", number.is_nan, number.value,
                                                    value_of(number.value));
    }
    // The spellings that only XML Schema has.
    for (const std::string& one :
         typed.value.empty() ? std::vector<std::string>() : number_readings(number_in(typed)))
      own.push_back(!is_numeral(one) ? one : one[0] == '-' ? one + "e0" : '+' + one);
    if (!text.empty()) own.insert(own.begin(), string_value(value_of(text)));
  }
  return readings;
}

std::optional<std::vector<std::vector<std::string>>> ClassFinder::propose() {
  if (is_broken_) return {};
  const std::string any = solver_.run("(check-sat)");
  if (any == "unsat\n") return std::vector<std::vector<std::string>>();
  if (any != "sat\n") return {};
  std::string same_again;
  std::vector<std::vector<std::string>> proposals = read_model(same_again);
  // Small and round numbers make the best examples, and lie away from the edges where rounding decides.
  for (const auto& [largest, scale] : {std::pair(100.0, 1.0), {1e4, 1.0}, {1e9, 1.0}, {1e9, 1000.0}}) {
    std::string wish;
    for (const Formulas::Unknowns& one : unknowns_)
      for (const std::string& value : {one.number.value, one.typed.value})
        if (!value.empty())
          wish +=
              fmt::format("(assert (<= {0} {1} {2}))(assert (is_int (* {3} {1})))", Formulas::real(-largest),
                          value, Formulas::real(largest), Formulas::real(scale));
    if (wish.empty()) break;
    const bool is_granted = solver_.run("(push)" + wish + unwanted_ + "(check-sat)") == "sat\n";
    if (is_granted) proposals = read_model(same_again = "");
    solver_.run("(pop)");
    if (is_granted) break;
  }
  if (same_again.empty()) return proposals;
  // The numbers are done with only if one text of each is as good as another.
  const std::string others = fmt::format("(assert (not (and{})))", same_again);
  if (has_texts_)
    unwanted_ += others;
  else
    solver_.run(others);
  return proposals;
}

}  // namespace trawl::bpel
