#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lang/promela/lower/lower.hpp"

namespace trawl::promela {

/// What a name stands for.
struct Symbol {
  enum class Kind : std::uint8_t { variable, mtype_value, structure, proctype };
  Kind kind = Kind::variable;
  Id id = none;  ///< for an mtype value, its set
  std::int32_t value = 0;
  Location where;
};

/// The visible names. Promela lets no name hide another, so one table holds all scopes.
class Names {
 public:
  explicit Names(const SourceMap& sources) : sources_(sources) {}

  void declare(const syntax::Name& name, Symbol symbol);
  [[nodiscard]] const Symbol* find(std::string_view name) const;
  [[nodiscard]] std::string hint_for(std::string_view unknown) const;

  /// Forgets, when it ends, the names declared while it lived.
  class Scope {
   public:
    explicit Scope(Names& names) : names_(names), outer_(names.order_.size()) {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Names& names_;
    std::size_t outer_;
  };

 private:
  const SourceMap& sources_;
  std::unordered_map<std::string_view, Symbol> table_;
  std::vector<std::string_view> order_;
};

/// A `run`, to be checked once its proctype's parameters are known.
struct Call {
  struct Argument {
    Location where;
    Id structure = none;
    Id mtype_set = none;  ///< if it is an mtype's name
    bool is_variable = false;
  };
  Id proctype = none;
  Location where;
  std::vector<Argument> arguments;
};

struct LabelReference {
  Id proctype = none;
  syntax::Name label;
};

struct RemoteReference {
  std::optional<std::int32_t> pid;
  Location where;
};

/// What the parts of lowering share.
struct LowerContext {
  LowerContext(const SourceMap& source_map, bool c_allowed)
      : sources(source_map), allow_c(c_allowed), names(source_map) {}

  const SourceMap& sources;
  const bool allow_c;
  Lowered result;
  Program& program = result.program;
  Names names;
  std::unordered_map<std::string_view, Id> proctype_ids;
  Id proctype = none;  ///< the one being lowered

  /// By structure, with its fields' initialisers.
  std::vector<const syntax::Typedef*> typedefs;
  std::vector<std::vector<Type>> parameter_types;
  /// Bytes taken by each proctype, and under `none` by the globals.
  std::unordered_map<Id, std::uint64_t> storage;
  std::vector<Call> calls;
  std::vector<LabelReference> label_references;
  /// By proctype, the remote references that give no pid or a constant one.
  std::map<Id, std::vector<RemoteReference>> remote_references;
  std::optional<Location> first_priority;
  std::optional<Location> first_enabled;
  std::size_t widest_send = 0;
  Location widest_send_at;

  [[noreturn]] void fail(Location where, std::string message, std::string hint = {}) const {
    sources.fail(where, std::move(message), std::move(hint));
  }
  /// Once per place, however often an inline repeats it.
  void warn(Location where, std::string message, std::string hint = {});
  /// Refuses embedded C unless the user allowed it.
  void permit_c(Location where) const;
  Id add_c_snippet(const syntax::CText& text, bool is_expression);
  void use_priorities(Location where);
};

}  // namespace trawl::promela
