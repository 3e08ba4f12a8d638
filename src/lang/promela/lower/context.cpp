#include "lang/promela/lower/context.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::promela {

void Names::declare(const syntax::Name& name, Symbol symbol) {
  for (const std::string_view predefined : {"_", "_pid", "_nr_pr", "_last", "_priority"})
    if (name.text == predefined) sources_.fail(name.where, fmt::format("'{}' is predefined", name.text));
  symbol.where = name.where;
  const auto [entry, is_new] = table_.emplace(name.text, symbol);
  if (!is_new) {
    const Place first = sources_.place(entry->second.where);
    sources_.fail(name.where,
                  fmt::format("'{}' is already declared, at {}:{}", name.text, first.file, first.line),
                  "a name cannot hide another, and the options of an if or do share one scope");
  }
  order_.push_back(name.text);
}

const Symbol* Names::find(std::string_view name) const {
  const auto entry = table_.find(name);
  return entry == table_.end() ? nullptr : &entry->second;
}

Names::Scope::~Scope() {
  for (; names_.order_.size() > outer_; names_.order_.pop_back()) names_.table_.erase(names_.order_.back());
}

void LowerContext::note(Diagnostic mistake) {
  if (has_lost_shape)
    mistakes.note_consequence();
  else
    mistakes.note(std::move(mistake));
}

void LowerContext::fail_on_unknown(const syntax::Name& name, std::string message,
                                   const std::function<std::vector<std::string_view>()>& known) {
  if (!mistakes.excuses(name.text) && !refused_names.contains(name.text) &&
      !mistakes.add_use_of_unknown(name.text, sources.place(name.where)))
    mistakes.note_unknown(
        name.text, sources.diagnostic(name.where, std::move(message), spelling_hint(name.text, known())));
  throw Consequence();
}

void LowerContext::warn(Location where, std::string message, std::string hint, std::uint32_t length) {
  if (has_lost_shape) return;
  Diagnostic warning = sources.diagnostic(where, std::move(message), std::move(hint));
  warning.length = length;
  const bool repeated = std::ranges::any_of(result.warnings, [&](const Diagnostic& earlier) {
    return earlier.place == warning.place && earlier.message == warning.message;
  });
  if (!repeated && result.warnings.size() < most_warnings) result.warnings.push_back(std::move(warning));
}

void LowerContext::permit_c(Location where) {
  if (!allow_c && !std::exchange(has_refused_c, true))
    mistakes.note(sources.diagnostic(where,
                                     "this model has embedded C, which checking it would run on this machine",
                                     "if you trust the model, add --allow-c"));
}

Id LowerContext::add_c_snippet(const syntax::CText& text, bool is_expression) {
  permit_c(text.where);
  program.c_snippets.push_back({std::string(text.code), std::string(text.precondition), is_expression,
                                proctype, sources.place(text.where)});
  return static_cast<Id>(program.c_snippets.size() - 1);
}

void LowerContext::use_priorities(Location where) {
  program.has_priorities = true;
  if (!first_priority) first_priority = where;
}

}  // namespace trawl::promela
