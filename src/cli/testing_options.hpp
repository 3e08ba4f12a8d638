#pragma once

#include <cstddef>
#include <optional>

#include "cli/arguments.hpp"
#include "jobs/suite/observation.hpp"

// Options that `testgen`, `test`, `mock` and `conform` share.

namespace trawl::cli {

/// An option whose words are the names of an enumeration's values, in their order.
template <class Value, class Target, std::size_t count>
Option& declare_named(Arguments& arguments, std::string option, const char* const (&names)[count],
                      Target& target, std::string help) {
  return arguments.one_of(std::move(option), {names, names + count}, std::move(help),
                          [&target](std::size_t index) { target = static_cast<Value>(index); });
}

Option& declare_optional_number(Arguments& arguments, std::string option, std::optional<std::uint64_t>& value,
                                std::string help, std::uint64_t least = 0);

/// --observe, --hide, --input, --output and --max-closure.
void declare_events(Arguments& arguments, suite::ObserveOptions& observe);
/// --errors, for the commands that have no goals.
void declare_error_tolerance(Arguments& arguments, suite::ObserveOptions& observe);

/// --relation and --compare.
template <class Relation>
void declare_relation(Arguments& arguments, Relation& relation, iolts::Compare& compare) {
  declare_named<iolts::Relation>(arguments, "--relation", iolts::relation_names, relation,
                                 "Compare outputs alone, also resources, or also utility");
  declare_named<iolts::Compare>(arguments, "--compare", iolts::compare_names, compare,
                                "Reach every value that the specification can have, or one");
}

}  // namespace trawl::cli
