#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/token_cursor.hpp"
#include "logic/formula.hpp"
#include "model/lts/automaton.hpp"

namespace trawl::iolts {

[[nodiscard]] const LexerRules& lexer_rules();

/// A word that expressions or transitions give a meaning of their own.
[[nodiscard]] bool is_reserved(std::string_view name);

/// Over the automaton's resources. All of these throw InputError.
[[nodiscard]] Expression parse_amount(TokenCursor& cursor, const Automaton& automaton);
[[nodiscard]] Expression parse_guard(TokenCursor& cursor, const Automaton& automaton);
[[nodiscard]] Rational parse_constant(TokenCursor& cursor, const Automaton& automaton);

/// The conditions that properties and goals ask about. Equal texts share one entry.
struct Atoms {
  std::vector<std::string> texts;
  std::vector<Expression> conditions;
};

/// These may also ask for the state: by its name, or in an `.aut` file as `state == 3`.
[[nodiscard]] AtomId parse_atom(TokenCursor& cursor, const Automaton& automaton, Atoms& atoms);
[[nodiscard]] logic::Formula parse_formula(TokenCursor& cursor, const Automaton& automaton, Atoms& atoms);

}  // namespace trawl::iolts
