#include "lang/promela/lower/lower.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/lower/declarations.hpp"
#include "lang/promela/lower/expressions.hpp"
#include "lang/promela/lower/flow.hpp"
#include "lang/promela/lower/formulas.hpp"
#include "lang/promela/lower/message_sizes.hpp"
#include "lang/promela/lower/remote_references.hpp"

namespace trawl::promela {
namespace {

Proctype::Kind lowered_kind(syntax::Proctype::Kind kind) {
  switch (kind) {
    case syntax::Proctype::Kind::never:
      return Proctype::Kind::claim;
    case syntax::Proctype::Kind::trace:
      return Proctype::Kind::trace;
    case syntax::Proctype::Kind::notrace:
      return Proctype::Kind::notrace;
    default:
      return Proctype::Kind::process;
  }
}

class ModelLowerer {
 public:
  ModelLowerer(const syntax::Tree& tree, LowerContext& context)
      : tree_(tree), context_(context), program_(context.program) {}

  void lower() {
    context_.result.warnings = tree_.warnings;
    context_.mistakes = tree_.mistakes;
    for (const syntax::Unit& unit : tree_.units)
      if (const auto* const proctype = std::get_if<syntax::Proctype>(&unit)) announce(*proctype);
    context_.parameter_types.resize(written_.size());

    for (const syntax::Unit& unit : tree_.units)
      context_.attempt([&] { std::visit([&](const auto& part) { add(part); }, unit); });
    // A claim may look at all of the model, wherever it stands.
    for (Id id = 0; id < written_.size(); ++id)
      if (program_.proctypes[id].kind != Proctype::Kind::process) lower_proctype(id);
    lower_formulas(context_, tree_.formulas);

    program_.labels.resize(context_.label_references.size(), none);
    for (FlowGraph& graph : graphs_) context_.attempt([&] { build_automaton(context_, graph); });
    add_claims();
    add_standard_atoms();
    for (const Call& call : context_.calls)
      if (!unknown_signatures_.contains(call.proctype)) context_.attempt([&] { check_call(call); });
    check_whole_model();
    warn_of_message_sizes(context_);
    if (context_.mistakes.empty()) warn_of_remote_references(context_);
  }

 private:
  /// `run` and remote references may name a proctype before its text.
  void announce(const syntax::Proctype& proctype) {
    const auto id = static_cast<Id>(written_.size());
    Proctype made{.kind = lowered_kind(proctype.kind),
                  .name = std::string(proctype.name.text),
                  .place = context_.sources.place(proctype.name.where),
                  .deterministic = proctype.deterministic};
    if (made.kind == Proctype::Kind::process) {
      if (!context_.proctype_ids.emplace(proctype.name.text, id).second)
        context_.complain(proctype.name.where, fmt::format("there is already a proctype '{}'", made.name));
    } else if (made.kind == Proctype::Kind::claim) {
      if (made.name.empty()) made.name = fmt::format("never_{}", unnamed_claims_++);
    } else {
      if (std::exchange(program_.trace, id) != none)
        context_.complain(proctype.name.where, "a model has at most one trace or notrace block");
      made.name = made.kind == Proctype::Kind::trace ? "trace" : "notrace";
    }
    program_.proctypes.push_back(std::move(made));
    written_.push_back(&proctype);
  }

  void add(const syntax::Declaration& declaration) {
    attempt_declaration(context_, declaration.name, [&] { declare_initialised(context_, declaration); });
  }
  void add(const syntax::Typedef& definition) {
    attempt_declaration(context_, definition.name, [&] { declare_structure(context_, definition); });
  }
  void add(const syntax::MtypeNames& list) { declare_mtypes(context_, list); }

  void add(const syntax::Proctype& proctype) {
    const Id id = proctypes_met_++;
    if (program_.proctypes[id].kind != Proctype::Kind::process) return;
    context_.attempt([&] { context_.names.declare(proctype.name, {Symbol::Kind::proctype, id}); });
    lower_proctype(id);
  }

  void add(const syntax::CDeclaration& declaration) {
    const Location where = declaration.c.where;
    context_.permit_c(where);
    const Place place = context_.sources.place(where);
    if (declaration.arguments.empty()) {
      program_.c_declarations.push_back({.code = std::string(declaration.c.code),
                                         .place = place,
                                         .is_declaration = declaration.keyword == "c_decl"});
      return;
    }
    const std::string& second = declaration.arguments[1];
    const std::string third = declaration.arguments.size() > 2 ? declaration.arguments[2] : "";
    CData data{.declaration = declaration.arguments[0], .place = place};
    if (declaration.keyword == "c_track") {
      data.tracked_size = second;
      if (third == "UnMatched")
        context_.warn(where,
                      "trawl keeps UnMatched data in the state, so it may count more states than SPIN");
    } else {
      data.initial_value = third;
      data.in_state = second != "Hidden";
      if (data.in_state && second != "Global") data.owner = c_state_owner(second, where);
    }
    program_.c_data.push_back(std::move(data));
  }

  Id c_state_owner(std::string_view scope, Location where) const {
    const auto owner = scope.starts_with("Local ")
                           ? context_.proctype_ids.find(scope.substr(scope.rfind(' ') + 1))
                           : context_.proctype_ids.end();
    if (owner == context_.proctype_ids.end())
      context_.fail(where, R"(the scope of c_state is "Global", "Hidden" or "Local PROCTYPE")");
    return owner->second;
  }

  void lower_proctype(Id id) {
    const syntax::Proctype& written = *written_[id];
    Proctype& made = program_.proctypes[id];
    ExpressionLowerer expressions(context_, ExpressionLowerer::Setting::passive);
    if (written.instances && !context_.attempt([&] {
          made.instances = static_cast<std::uint32_t>(
              expressions.size(*written.instances, 0, most_processes, "the number of instances"));
        }))
      made.instances = 1;
    if ((initial_processes_ += made.instances) > most_processes)
      context_.give_up(written.name.where,
                       fmt::format("with this, more than {} processes are active", most_processes));
    if (written.priority != 0) {
      made.priority = written.priority;
      context_.use_priorities(written.name.where);
    }

    const Names::Scope scope(context_.names);
    context_.proctype = id;
    const std::size_t failures = context_.mistakes.failures();
    for (const syntax::Declaration& parameter : written.parameters)
      attempt_declaration(context_, parameter.name, [&] { declare_parameter(context_, parameter); });
    if (written.has_damaged_head || context_.mistakes.failures() != failures) unknown_signatures_.insert(id);
    context_.has_lost_shape = written.has_lost_shape;
    graphs_.push_back(lower_body(context_, written));
    context_.has_lost_shape = false;
    graphs_.back().is_damaged = written.is_damaged || context_.mistakes.failures() != failures;
    if (written.provided) context_.attempt([&] { made.provided = expressions.truth(*written.provided); });
    if (made.kind != Proctype::Kind::process && !made.channels.empty())
      context_.complain(written.name.where, "a claim or trace block cannot have channels of its own");
    context_.proctype = none;
  }

  [[nodiscard]] bool has_mark(std::uint8_t wanted, Id claim) const {
    return std::ranges::any_of(program_.points, [&](const Point& point) {
      const bool in_claim = program_.proctypes[point.proctype].kind == Proctype::Kind::claim;
      return (point.marks & wanted) != 0 && (claim == none ? !in_claim : point.proctype == claim);
    });
  }

  void add_claims() {
    for (Id id = 0; id < written_.size(); ++id) {
      if (program_.proctypes[id].kind != Proctype::Kind::claim) continue;
      context_.attempt([&] {
        add_property(context_,
                     {.kind = Property::Kind::claim,
                      .name = program_.proctypes[id].name,
                      .text = "never { ... }",
                      .has_accepting_states = has_mark(mark::accept, id),
                      .from_outside = written_[id]->from_outside},
                     written_[id]->name.where);
      });
    }
  }

  void add_standard_atoms() {
    if (has_mark(mark::accept, none))
      add_named_atom(context_, standard_atom::accepting, "at an accept label",
                     {.op = Op::any_marked, .value = mark::accept});
    if (has_mark(mark::progress, none))
      add_named_atom(context_, standard_atom::progress, "at a progress label",
                     {.op = Op::any_marked, .value = mark::progress});
    add_named_atom(context_, standard_atom::may_stop, "every process may stop", {.op = Op::all_may_stop});
  }

  void check_call(const Call& call) const {
    const std::vector<Type>& parameters = context_.parameter_types[call.proctype];
    if (call.arguments.size() != parameters.size())
      context_.fail(call.where,
                    fmt::format("'{}' takes {} argument(s), not {}", program_.proctypes[call.proctype].name,
                                parameters.size(), call.arguments.size()));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Call::Argument& argument = call.arguments[i];
      const Scalar scalar = parameters[i].scalar;
      if (argument.structure != parameters[i].structure)
        context_.fail(argument.where, "this argument does not have its parameter's type");
      if (scalar.meaning != Scalar::Meaning::mtype) continue;
      if (argument.is_variable)
        context_.fail(argument.where, "an mtype parameter takes one of the mtype's names, not a variable",
                      "declare the parameter as a byte");
      if (argument.mtype_set != none && argument.mtype_set != scalar.mtype_set)
        context_.fail(argument.where, "this name belongs to another mtype than the parameter");
    }
  }

  void check_whole_model() const {
    if (initial_processes_ == 0 && context_.mistakes.empty())
      context_.complain(tree_.end, "the model starts no process", "add an init, or write 'active proctype'");
    if (program_.has_rendezvous() && context_.first_priority)
      context_.complain(*context_.first_priority, "priorities cannot be combined with rendezvous channels");
    if (program_.has_rendezvous() && context_.first_enabled)
      context_.complain(*context_.first_enabled, "enabled() cannot be combined with rendezvous channels");
    const bool fits = std::ranges::any_of(program_.channel_types, [&](const ChannelType& type) {
      return type.fields.size() >= context_.widest_send;
    });
    if (context_.widest_send != 0 && !fits && tree_.is_whole && context_.refused_names.empty())
      context_.complain(context_.widest_send_at,
                        fmt::format("no channel has messages of {} field(s)", context_.widest_send));
  }

  const syntax::Tree& tree_;
  LowerContext& context_;
  Program& program_;
  std::vector<const syntax::Proctype*> written_;
  std::vector<FlowGraph> graphs_;
  std::unordered_set<Id> unknown_signatures_;
  Id proctypes_met_ = 0;
  std::size_t unnamed_claims_ = 0;
  std::uint32_t initial_processes_ = 0;
};

}  // namespace

Lowered lower(const syntax::Tree& tree, const SourceMap& sources, bool allow_c) {
  LowerContext context(sources, allow_c);
  try {
    ModelLowerer(tree, context).lower();
  } catch (const PastLimit& limit) {
    context.mistakes.refuse(sources, context.result.warnings, &limit);
  }
  if (!context.mistakes.empty()) context.mistakes.refuse(sources, context.result.warnings);
  context.program.all_atoms =
      std::make_shared<const std::vector<Expr>>(std::exchange(context.program.atoms, {}));
  return std::move(context.result);
}

}  // namespace trawl::promela
