#include <algorithm>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/text/xpath_tree.hpp"
#include "lang/bpel/values/fields.hpp"

namespace trawl::bpel {
namespace {

constexpr std::size_t most_terms = 24, most_combinations = 600, longest_term = 600;

void gather_fields(const XPathTree& term, std::vector<std::size_t>& fields) {
  if (term.kind == XPathTree::Kind::read) fields.push_back(std::stoul(term.text));
  for (const XPathTree& operand : term.operands) gather_fields(operand, fields);
}

bool takes_number(const XPathTree& term, std::size_t index) {
  if (term.kind == XPathTree::Kind::call)
    return term.text == "number" || term.text == typed_function ||
           sort_of_argument(term.text, index) == Sort::number;
  return (term.text != "=" && term.text != "!=") ||
         std::ranges::count(term.operands, Sort::number, sort_of) != 0;
}

/// A term without fields becomes a constant.
void add_folded(XPathTree term, Terms& terms) {
  const bool is_arithmetic = term.kind == XPathTree::Kind::operation;
  if (is_arithmetic && std::ranges::any_of(term.operands, [](const XPathTree& one) {
        return one.kind <= XPathTree::Kind::number && std::isnan(xml::number_value(one.text));
      }))
    return terms.add({XPathTree::Kind::number, "NaN"});
  if (!fields_in(term).empty()) return terms.add(std::move(term));
  try {
    const xml::PathResult result = xml::evaluate(xpath_text(term), nullptr, {}, {});
    if (result.is_number && std::isinf(result.number))
      terms.has_others = true;
    else
      terms.add({result.is_number ? XPathTree::Kind::number : XPathTree::Kind::string, result.text});
  } catch (const xml::PathError&) {
    return;  // it has no value in a run either
  }
}

}  // namespace

void Terms::add(XPathTree term) {
  std::string text = xpath_text(term);
  if (known.contains(text)) return;
  if (known.size() < most_terms && text.size() < longest_term) {
    known.emplace(std::move(text), std::move(term));
    return;
  }
  add_other(term);
}

void Terms::add_other(const XPathTree& term, bool as_number) {
  has_others = true;
  for (const std::size_t field : fields_in(term)) other_fields.insert(field);
  add_spelled_fields(term, as_number, other_texts);
}

void Terms::add(const Terms& more) {
  for (const auto& [text, term] : more.known)
    if (!known.contains(text)) add(term);
  has_others = has_others || more.has_others;
  other_fields.insert(more.other_fields.begin(), more.other_fields.end());
  other_texts.insert(more.other_texts.begin(), more.other_texts.end());
}

Terms Terms::blurred(bool as_numbers) const {
  Terms all{{}, true, other_fields, other_texts};
  for (const auto& [text, term] : known) all.add_other(term, as_numbers);
  return all;
}

void add_spelled_fields(const XPathTree& term, bool as_number, std::set<std::size_t>& fields) {
  if (term.kind == XPathTree::Kind::read && !as_number) fields.insert(std::stoul(term.text));
  // No spelling is empty.
  if (is_comparison(term) && term.operands[0].kind == XPathTree::Kind::read &&
      term.operands[1].kind == XPathTree::Kind::string && term.operands[1].text.empty())
    return;
  for (std::size_t index = 0; index < term.operands.size(); ++index)
    add_spelled_fields(term.operands[index], term.text == "string" ? as_number : takes_number(term, index),
                       fields);
}

std::vector<std::size_t> fields_in(const XPathTree& term) {
  std::vector<std::size_t> fields;
  gather_fields(term, fields);
  return fields;
}

void add_constants(const XPathTree& term, std::set<std::string>& constants) {
  if (term.kind <= XPathTree::Kind::number) constants.insert(term.text);
  for (const XPathTree& operand : term.operands) add_constants(operand, constants);
}

Terms combined(const XPathTree& head, const std::vector<Terms>& operands) {
  Terms result;
  std::size_t combinations = 1;
  for (const Terms& operand : operands)
    combinations = std::min(combinations * operand.known.size(), most_combinations + 1);
  if (combinations > most_combinations || std::ranges::any_of(operands, &Terms::has_others))
    for (std::size_t index = 0; index < operands.size(); ++index)
      result.add(operands[index].blurred(takes_number(head, index)));
  for (std::size_t number = 0; number < std::min(combinations, most_combinations); ++number) {
    XPathTree term{head.kind, head.text};
    for (std::size_t rest = number; const Terms& operand : operands) {
      const auto chosen = static_cast<std::ptrdiff_t>(rest % operand.known.size());
      term.operands.push_back(std::next(operand.known.begin(), chosen)->second);
      rest /= operand.known.size();
    }
    add_folded(std::move(term), result);
  }
  return result;
}

}  // namespace trawl::bpel
