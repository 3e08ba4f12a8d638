#include "lang/bpel/values/class_finder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/xml/path.hpp"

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
  return sign * xml::number_value(numbers.at(0)) / (numbers.size() > 1 ? xml::number_value(numbers[1]) : 1);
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
    : atoms_(atoms.size()), has_texts_(!std::ranges::all_of(types, Formulas::is_regular_number)) {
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

std::vector<std::vector<std::string>> ClassFinder::read_model(std::string& same_again) {
  std::vector<std::string> as_numbers, as_texts;
  for (const Formulas::Unknowns& one : unknowns_) {
    std::optional<std::string> number, text;
    if (!one.value.empty()) {
      const std::string value = value_of(one.value), is_nan = value_of(one.is_nan);
      number = is_nan == "true" ? "NaN" : xml::number_text(rational_value(value));
      same_again += is_nan == "true" ? ' ' + one.is_nan
                                     : fmt::format(" (not {}) (= {} {})", one.is_nan, one.value, value);
    }
    if (!one.text.empty()) text = string_value(value_of(one.text));
    as_numbers.push_back(number.value_or(text.value_or("")));
    as_texts.push_back(text.value_or(as_numbers.back()));
  }
  // A number stands for one text only where its type says so. Otherwise the same answer may come again.
  if (has_texts_) same_again.clear();
  return {as_texts, as_numbers};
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
      if (!one.value.empty())
        wish +=
            fmt::format("(assert (<= {0} {1} {2}))(assert (is_int (* {3} {1})))", Formulas::real(-largest),
                        one.value, Formulas::real(largest), Formulas::real(scale));
    if (wish.empty()) break;
    const bool is_granted = solver_.run("(push)" + wish + "(check-sat)") == "sat\n";
    if (is_granted) proposals = read_model(same_again = "");
    solver_.run("(pop)");
    if (is_granted) break;
  }
  if (!same_again.empty()) solver_.run(fmt::format("(assert (not (and{})))", same_again));
  return proposals;
}

}  // namespace trawl::bpel
