#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/box.hpp"
#include "base/source.hpp"
#include "lang/promela/text/mistakes.hpp"
#include "model/specification.hpp"

/// A model as it was written, with its inlines expanded. Names point into the preprocessed text.
namespace trawl::promela::syntax {

struct Name {
  std::string_view text;
  Location where;
};

/// Embedded C, without its brackets.
struct CText {
  std::string_view code;
  std::string_view precondition;
  Location where;
};

struct Expr {
  enum class Kind : std::uint8_t {
    number,
    name,
    index,            ///< operands: the array, the index
    field,            ///< operand: the structure; `text` is the field
    unary,            ///< `text` is the operator
    binary,           ///< `text` is the operator
    temporal,         ///< `text` is the operator in symbols: [] <> X U W V -> <->
    conditional,      ///< three operands
    call,             ///< `text` is a built-in function, `eval` included
    poll,             ///< operands: the channel, then the pattern; `text` is ? or ??
    run,              ///< `text` is the proctype; operands: the arguments; `value` is the priority, or 0
    remote_label,     ///< `text` is the proctype; operands: the label as a name, then any pid
    remote_variable,  ///< `text` is the proctype; operands: the variable, then any pid
    c_expr,
  };
  Kind kind = Kind::number;
  Location where;
  std::string_view text;
  std::int32_t value = 0;
  std::vector<Expr> operands;
  Box<CText> c;
  bool parenthesised = false;
  std::uint32_t depth = 1;
};

struct Type {
  Name name;                   ///< a keyword, or a typedef
  std::string_view mtype_set;  ///< in `mtype:set`
};

struct Buffer {
  Expr capacity;
  std::vector<Type> fields;
};

struct Declaration {
  Type type;
  Name name;
  bool hidden = false;
  std::optional<Expr> length;
  std::optional<Expr> width;  ///< of an `unsigned`
  std::vector<Expr> values;   ///< the initialiser
  bool is_list = false;
  std::optional<Buffer> buffer;
  std::string text;
};

/// A label that `--strongly-fair` names, at one of its places.
struct FairLabel {
  Name name;
  std::optional<Expr> value;
};

struct Stmt;
using Sequence = std::vector<Stmt>;

struct Stmt {
  enum class Kind : std::uint8_t {
    condition,
    assignment,  ///< operands: the target, the value
    send,        ///< operands: the channel, then the fields
    receive,     ///< operands: the channel, then the pattern
    assertion,
    print,         ///< `name` is the format with its quotes, or empty for printm
    set_priority,  ///< operands: the pid, the priority
    c_code,
    otherwise,  ///< else
    jump,       ///< `name` is the label
    leave,      ///< break
    declaration,
    exclusive,  ///< xr and xs; operands: the channels
    choice,     ///< if; the sequences are its options
    loop,
    block,
    atomic,
    d_step,
    unless,     ///< sequences: the body, the escape
    for_range,  ///< operands: the variable, the bounds
    for_in,     ///< operands: the variable, the array or channel
    select,     ///< operands: the variable, the bounds
  };
  Kind kind = Kind::condition;
  Location where;
  std::string text;  ///< for traces
  std::vector<Name> labels;
  std::vector<FairLabel> fair_labels;
  std::vector<Expr> operands;
  std::vector<Sequence> sequences;
  std::vector<Declaration> declarations;
  Name name;
  Box<CText> c;
  bool out_of_order = false;   ///< `!!` or `??`
  bool keeps_message = false;  ///< `?<...>`
  bool is_inline = false;      ///< a block that an inline gave, whose labels are its own
  bool literal_range = false;  ///< a select that SPIN turns into one step

  /// It stands in for one that could not be read, as a declaration of nothing.
  [[nodiscard]] bool is_damaged() const { return kind == Kind::declaration && declarations.empty(); }
};

struct Proctype {
  enum class Kind : std::uint8_t { process, init, never, trace, notrace };
  Kind kind = Kind::process;
  Name name;
  bool deterministic = false;
  std::optional<Expr> instances;  ///< absent unless it is active
  std::vector<Declaration> parameters;
  std::int32_t priority = 0;
  std::optional<Expr> provided;
  Sequence body;
  Location end;
  bool from_outside = false;
  bool has_damaged_head = false;
  bool is_damaged = false;      ///< some of its text was skipped
  bool has_lost_shape = false;  ///< its blocks may not be nested as they were meant
};

struct Typedef {
  Name name;
  std::vector<Declaration> fields;
};

struct MtypeNames {
  std::string_view set;
  std::vector<Name> names;
};

/// c_decl, c_state, c_track, or c_code outside a proctype.
struct CDeclaration {
  std::string_view keyword;
  CText c;
  std::vector<std::string> arguments;
};

struct Formula {
  OutsideText::Kind kind = OutsideText::Kind::formula;
  Name name;
  std::string text;
  Expr body;
  bool from_outside = false;
};

using Unit = std::variant<Declaration, Proctype, Typedef, MtypeNames, CDeclaration>;

struct Tree {
  std::vector<Unit> units;
  std::vector<Formula> formulas;
  std::vector<Diagnostic> warnings;
  Location end;
  /// With any, the tree is good only for finding more, and lower() refuses it.
  Mistakes mistakes;
  bool is_whole = true;  ///< no unit or channel was skipped
};

/// Promela for the expression, with the parentheses that were written.
[[nodiscard]] std::string to_text(const Expr& expr);

}  // namespace trawl::promela::syntax
