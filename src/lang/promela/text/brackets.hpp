#pragma once

#include <optional>
#include <span>

#include "base/lexer.hpp"

// Where blocks and statements end in text that does not parse. Brackets decide as far as they match, and then
// the layout does. Each `tokens` ends with one of kind `end`.
namespace trawl::promela {

[[nodiscard]] bool can_end_statement(const Token& token);
[[nodiscard]] bool opens_compound_statement(const Token& token);
/// Whether the head of a proctype, claim, formula, inline or typedef starts here. No body holds one.
[[nodiscard]] bool starts_unit(std::span<const Token> tokens, std::size_t at);
/// The column of the first character on the token's line.
[[nodiscard]] std::uint32_t indentation(const Token& token, const SourceMap& sources);

struct BlockExtent {
  std::size_t end = 0;  ///< just after it
  /// If braces do not match, the likeliest cause.
  std::optional<Diagnostic> mistake;
};

/// The block of a unit, which the `{` at `opener` starts.
[[nodiscard]] BlockExtent block_extent(std::span<const Token> tokens, std::size_t opener,
                                       const SourceMap& sources);

struct DamagedStatement {
  std::size_t end = 0;
  std::optional<std::size_t> unclosed;  ///< a bracket before the error that nothing closes
  bool error_is_in_brackets = false;    ///< round or square ones
};

/// The simple statement or declaration from `start`, which the parser has refused at `error`.
[[nodiscard]] DamagedStatement damaged_statement(std::span<const Token> tokens, std::size_t start,
                                                 std::size_t error);
/// Where the next unit or global declaration may start, after one from `start` that was refused at `error`.
[[nodiscard]] std::size_t end_of_damaged_unit(std::span<const Token> tokens, std::size_t start,
                                              std::size_t error);

}  // namespace trawl::promela
