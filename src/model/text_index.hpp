#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/source.hpp"

namespace trawl {

/// Lines of a file, from `first` to `last`.
struct LineRange {
  std::string file;
  std::uint32_t first = 0;
  std::uint32_t last = 0;
};

/// The names in a model's text and what each stands for, as an editor needs them. The text may have mistakes.
struct TextIndex {
  using Id = std::uint32_t;
  static constexpr Id nothing = UINT32_MAX;

  enum class Kind : std::uint8_t {
    keyword,
    macro,
    routine,
    parameter,  ///< of a macro or routine, and replaced in its text
    process,
    type,
    field,
    variable,
    channel,
    constant,
    label,
    property,
  };

  struct Symbol {
    std::string name;
    Kind kind = Kind::variable;
    Id scope = nothing;
    /// Symbols that one written name stands for, as in a macro with several uses, are in one group. Only a
    /// whole group can be renamed. Its number is that of its first symbol.
    Id group = nothing;
    std::string about;      ///< a phrase for people: "a local variable of server"
    bool is_fixed = false;  ///< some of its mentions are not written in any file, so it cannot be renamed
  };

  struct Scope {
    Id outer = nothing;
    std::vector<Id> members;
  };

  /// A written name, in one of its meanings.
  struct Mention {
    Location where;
    std::string_view name;
    Id symbol = nothing;
    /// What could stand here: the members of this scope and its outer ones, of the wanted kind if there is
    /// one.
    Id scope = nothing;
    std::optional<Kind> wanted;
    bool declares = false;
    bool is_doubtful = false;  ///< it may mean any symbol of its name
    Location last;             ///< of a declaration with a body, the body's last token
  };

  struct Include {
    Location where;
    std::uint32_t file = 0;
  };

  SourceMap files;  ///< the model first; by absolute paths
  std::vector<Symbol> symbols;
  std::vector<Scope> scopes;
  std::vector<Mention> mentions;  ///< in the order of their places
  std::vector<Include> includes;
  /// False if some text was not followed, so that there may be further mentions.
  bool is_complete = true;

  [[nodiscard]] static auto order_of(Location where) {
    return std::tuple(where.file, where.line, where.column);
  }
  /// Those of the name that starts at, covers or ends at this place.
  [[nodiscard]] std::span<const Mention> mentions_at(Location where) const;
  [[nodiscard]] std::optional<std::uint32_t> file_named(const std::string& path) const;
  /// Whether `scope` is `outer` or lies within it.
  [[nodiscard]] bool is_within(Id scope, Id outer) const;
};

}  // namespace trawl
