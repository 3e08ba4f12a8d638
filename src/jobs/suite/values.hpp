#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/lts/rational.hpp"
#include "report/json.hpp"
#include "trawl/description.hpp"

namespace trawl::suite {

/// How integers are written: plain up to 2^53 and beyond that as strings, or all as `{"#bigint":"5"}`.
enum class Integers : std::uint8_t { plain, tagged };

/// A number if every reader of JSON holds it exactly, and else a string.
[[nodiscard]] Json number_json(iolts::Rational number);
/// From a JSON number, or a string that holds one. True is 1.
[[nodiscard]] std::optional<iolts::Rational> number_from(const Json& json);

/// An integer, or else the text as a string.
[[nodiscard]] Json scalar_json(const std::string& text, Integers style);
/// It belongs to a process, and so comes and goes.
[[nodiscard]] bool is_local(const Variable& variable);
/// Variables such as `a[0].x` as lists and objects. A channel is a list of messages.
[[nodiscard]] Json::Object nested(const std::vector<Variable>& variables, Integers style);
/// A member for each name, which is a variable or a part of one. Throws InputError for any other name.
[[nodiscard]] Json::Object snapshot_of(const std::vector<Variable>& variables,
                                       std::span<const std::string> names, Integers style = Integers::plain);

/// How lists of strings compare.
enum class Lists : std::uint8_t { ordered, sets };

/// Where `actual` lacks what `expected` has, in words; nothing if nowhere. It may have more members. Numbers
/// are equal if their values are, however they are written.
[[nodiscard]] std::optional<std::string> difference(const Json& expected, const Json& actual, Lists lists);

}  // namespace trawl::suite
