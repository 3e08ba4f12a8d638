#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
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
  [[nodiscard]] const std::vector<std::string_view>& all() const { return order_; }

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

/// A send or receive, to be checked once all channels are known.
struct Transfer {
  struct Text {
    Location where;
    std::uint32_t length = 0;
  };
  Id variable = none;
  std::size_t fields = 0;
  Text stmt;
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
  std::vector<Transfer> transfers;

  Mistakes mistakes;
  /// Names whose declaration was refused, so that nothing can be said about their uses.
  std::unordered_set<std::string_view> refused_names;
  /// The blocks of the current proctype may not be nested as they were meant. Only unknown names count.
  bool has_lost_shape = false;
  bool has_refused_c = false;

  /// Runs a part of the lowering, and notes the mistake that stops it. False if one does.
  template <class Work>
  bool attempt(const Work& work) {
    try {
      std::optional<Diagnostic> mistake = mistake_in(work);
      if (mistake) note(std::move(*mistake));
      return !mistake;
    } catch (const Consequence&) {
      mistakes.note_consequence();
      return false;
    }
  }
  void note(Diagnostic mistake);
  /// fail(), for a mistake that does not stop the work.
  void complain(Location where, std::string message, std::string hint = {}) {
    note(sources.diagnostic(where, std::move(message), std::move(hint)));
  }
  /// fail(), for a name that does not exist. It is reported once, with a hint from the `known` ones.
  [[noreturn]] void fail_on_unknown(const syntax::Name& name, std::string message,
                                    const std::function<std::vector<std::string_view>()>& known);
  /// fail(), for a limit that all that follows would pass too.
  [[noreturn]] void give_up(Location where, std::string message) const {
    throw PastLimit(sources.diagnostic(where, std::move(message)));
  }

  [[noreturn]] void fail(Location where, std::string message, std::string hint = {}) const {
    sources.fail(where, std::move(message), std::move(hint));
  }
  /// Once per place, however often an inline repeats it.
  void warn(Location where, std::string message, std::string hint = {}, std::uint32_t length = 0);
  /// Refuses embedded C unless the user allowed it.
  void permit_c(Location where);
  Id add_c_snippet(const syntax::CText& text, bool is_expression);
  void use_priorities(Location where);
};

}  // namespace trawl::promela
