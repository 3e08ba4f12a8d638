// Channels are values, so their sizes are spread along initialisers, assignments and the arguments of `run`
// until nothing changes. The elements and fields of one variable are not told apart.

#include "lang/promela/lower/message_sizes.hpp"

#include <fmt/core.h>

#include <set>

namespace trawl::promela {
namespace {

class MessageSizes {
 public:
  /// Among the sizes of a variable that may hold any channel, such as one that is received.
  static constexpr std::size_t any = 0;

  explicit MessageSizes(const Program& program)
      : program_(program), sizes_(program.variables.size()), copies_(program.variables.size()) {
    add_stores(program.initialisers, none);
    for (Id id = 0; id < program.proctypes.size(); ++id) add_stores(program.proctypes[id].initialisers, id);
    for (const Step& step : program.steps) add_step(step);
    while (!pending_.empty()) {
      const auto [variable, size] = pending_.back();
      pending_.pop_back();
      for (const Id copy : copies_[variable]) add_size(copy, size);
    }
  }

  /// The numbers of fields that the messages of its channels may have.
  [[nodiscard]] const std::set<std::size_t>& of(Id variable) const { return sizes_[variable]; }

 private:
  void add_size(Id variable, std::size_t size) {
    if (sizes_[variable].insert(size).second) pending_.emplace_back(variable, size);
  }

  void add_flow(const Expr& target, const Expr& value, Id proctype) {
    if (target.scalar.meaning != Scalar::Meaning::channel || value == constant(0)) return;
    if (value.reads_variable() && value.scalar.meaning == Scalar::Meaning::channel) {
      copies_[value.ref].push_back(target.ref);
      return;
    }
    const ChannelType* const type = program_.known_type(value, proctype);
    add_size(target.ref, type == nullptr ? any : type->fields.size());
  }

  void add_stores(const std::vector<Store>& stores, Id proctype) {
    for (const Store& store : stores) add_flow(store.target, store.value, proctype);
  }

  void add_step(const Step& step) {
    add_stores(step.stores, step.proctype);
    for (const ReceiveField& field : step.pattern)
      if (field.kind == ReceiveField::Kind::store) add_flow(field.expr, {.op = Op::any}, step.proctype);
    if (!step.spawn) return;
    const std::vector<Expr>& parameters = program_.proctypes[step.spawn->proctype].parameters;
    for (std::size_t i = 0; i < std::min(parameters.size(), step.spawn->arguments.size()); ++i)
      add_flow(parameters[i], step.spawn->arguments[i], step.proctype);
  }

  const Program& program_;
  std::vector<std::set<std::size_t>> sizes_;
  std::vector<std::vector<Id>> copies_;
  std::vector<std::pair<Id, std::size_t>> pending_;
};

}  // namespace

void warn_of_message_sizes(LowerContext& context) {
  const MessageSizes sizes(context.program);
  for (const auto& [variable, fields, stmt] : context.transfers) {
    const std::set<std::size_t>& possible = sizes.of(variable);
    if (possible.empty() || possible.contains(MessageSizes::any) || possible.contains(fields)) continue;
    std::string listed;
    for (const std::size_t size : possible) listed += fmt::format("{}{}", listed.empty() ? "" : " or ", size);
    context.warn(stmt.where,
                 fmt::format("the messages of '{}' have {} field(s), not {}",
                             context.program.variables[variable].name, listed, fields),
                 "a run that tries this statement ends in an error", stmt.length);
  }
}

}  // namespace trawl::promela
