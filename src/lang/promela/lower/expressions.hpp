#pragma once

#include <optional>
#include <span>

#include "lang/promela/lower/context.hpp"

namespace trawl::promela {

/// A variable or a part of one, which may still be an array or a structure.
struct Reference {
  Expr load;
  Type type;
};

/// Resolves and lowers the expressions of one statement, initialiser or formula.
class ExpressionLowerer {
 public:
  enum class Setting : std::uint8_t {
    statement,  ///< may hold one `run`
    passive,    ///< an initialiser or a provided clause
    formula,
  };

  ExpressionLowerer(LowerContext& context, Setting setting) : context_(context), setting_(setting) {}

  Expr value(const syntax::Expr& expr);
  /// A whole condition or right-hand side: the only place for empty(), full() and their opposites.
  Expr truth(const syntax::Expr& expr);
  /// A size. SPIN lets a global with a constant initialiser stand for that value.
  std::int32_t size(const syntax::Expr& expr, std::int32_t least, std::int32_t most, std::string_view what);

  Reference reference(const syntax::Expr& expr);
  /// A scalar that may be written.
  Expr target(const syntax::Expr& expr);
  Expr channel(const syntax::Expr& expr);
  /// The values, with structures taken apart.
  std::vector<Expr> fields(std::span<const syntax::Expr> exprs);
  std::vector<ReceiveField> pattern(std::span<const syntax::Expr> exprs);
  /// The set that `expr` belongs to if it is an mtype's name, else none.
  [[nodiscard]] Id mtype_set_of(const syntax::Expr& expr) const;

  /// For an expression that has been refused: notes the mistakes in its other names.
  void check_names(const syntax::Expr& expr);

  /// The `run` met so far. The expression has in its place the pid that the new process has before it starts;
  /// see after_spawn().
  std::optional<Spawn> spawn;

 private:
  void check_subscripts(const syntax::Expr& expr);
  Id proctype_named(const syntax::Expr& expr);
  Expr name(const syntax::Expr& expr);
  Expr unary(const syntax::Expr& expr);
  Expr binary(const syntax::Expr& expr, bool probes_allowed);
  Expr conditional(const syntax::Expr& expr);
  Expr call(const syntax::Expr& expr);
  Expr probe(const syntax::Expr& expr);
  Expr poll(const syntax::Expr& expr);
  Expr run(const syntax::Expr& expr);
  Expr remote(const syntax::Expr& expr);
  Reference select(const syntax::Expr& expr, Id remote_proctype);
  Reference variable(const syntax::Expr& expr, Id remote_proctype);
  Expr scalar(Reference found, const syntax::Expr& expr) const;
  [[nodiscard]] bool is_variable(const syntax::Expr& expr) const;
  void add_fields(const syntax::Expr& expr, std::vector<Expr>& list);
  /// Lowers `expr`, which is evaluated only if `condition` is as `needed`.
  Expr lazily(const syntax::Expr& expr, const Expr& condition, bool needed, bool probes_allowed);

  LowerContext& context_;
  Setting setting_;
};

/// Corrects an expression that is evaluated once its `run` has started the process.
void after_spawn(Expr& expr);

}  // namespace trawl::promela
