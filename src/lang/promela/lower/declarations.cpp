#include "lang/promela/lower/declarations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/lower/expressions.hpp"

namespace trawl::promela {
namespace {

constexpr std::size_t most_mtype_values = 255;
constexpr std::size_t most_message_fields = 4096;
constexpr std::size_t deepest_structure = 64;
constexpr Scalar bit_scalar{1, false};

ExpressionLowerer passive(LowerContext& context) { return {context, ExpressionLowerer::Setting::passive}; }

Id find_mtype_set(const Program& program, std::string_view name) {
  const auto set = std::ranges::find(program.mtypes, name, &MtypeSet::name);
  return set == program.mtypes.end() ? none : static_cast<Id>(set - program.mtypes.begin());
}

/// A set may be used as a type before its names are listed.
Id mtype_set(LowerContext& context, std::string_view name, Location where) {
  std::vector<MtypeSet>& sets = context.program.mtypes;
  if (find_mtype_set(context.program, name) == none) sets.push_back({std::string(name)});
  if (sets.size() > 255) context.give_up(where, "there are more than 255 named mtypes");
  return find_mtype_set(context.program, name);
}

Type base_type(LowerContext& context, const syntax::Type& written) {
  const std::string_view word = written.name.text;
  if (word == "bit" || word == "bool") return {bit_scalar};
  if (word == "byte" || word == "pid") return {byte_scalar};
  if (word == "short") return {{16, true}};
  if (word == "int" || word == "unsigned") return {};
  if (word == "chan") return {{8, false, Scalar::Meaning::channel}};
  if (word == "mtype") {
    const Id set = mtype_set(context, written.mtype_set, written.name.where);
    return {{8, false, Scalar::Meaning::mtype, static_cast<std::uint8_t>(set)}};
  }
  // The parser takes a name for a type only after its typedef, which must then have been refused.
  const Symbol* const symbol = context.names.find(word);
  if (symbol == nullptr || symbol->kind != Symbol::Kind::structure) throw Consequence();
  return {.structure = symbol->id};
}

Type declared_type(LowerContext& context, const syntax::Declaration& declaration) {
  const Location where = declaration.name.where;
  Type type = base_type(context, declaration.type);
  if ((declaration.type.name.text == "unsigned") != declaration.width.has_value())
    context.fail(where, "an unsigned, and nothing else, has a width: unsigned u : 3");
  if (declaration.width)
    type.scalar = {static_cast<std::uint8_t>(passive(context).size(*declaration.width, 1, 31, "the width")),
                   false};
  if (declaration.length) {
    const std::uint32_t longest = largest_storage / context.program.element_size(type);
    type.length = static_cast<std::uint32_t>(passive(context).size(
        *declaration.length, 1, static_cast<std::int32_t>(longest), "the array's length"));
    // SPIN gives each element of a bit array a whole byte, and models' counts depend on it.
    type.widened_bit = type.scalar.bits == 1 && !declaration.width;
    if (type.widened_bit) type.scalar = byte_scalar;
  }
  if (declaration.buffer && type.scalar.meaning != Scalar::Meaning::channel)
    context.fail(where, "only a chan can be given a buffer");
  if (declaration.is_list && declaration.values.size() > std::max(type.length, 1U))
    context.fail(declaration.values[std::max(type.length, 1U)].where, "the list is longer than the array");
  return type;
}

void take_storage(LowerContext& context, std::uint64_t bytes, Location where) {
  if ((context.storage[context.proctype] += bytes) > largest_storage)
    context.give_up(where, fmt::format("with this, the {} take more than {} KiB",
                                       context.proctype == none ? "globals" : "variables of one process",
                                       largest_storage >> 10));
}

Id add_variable(LowerContext& context, std::string_view name, const Type& type, Location where) {
  take_storage(context, context.program.size_of(type), where);
  context.program.variables.push_back(
      {std::string(name), type, context.proctype, context.sources.place(where)});
  return static_cast<Id>(context.program.variables.size() - 1);
}

Id add_declared_variable(LowerContext& context, const syntax::Declaration& declaration) {
  const Type type = declared_type(context, declaration);
  const Location where = declaration.name.where;
  if (declaration.hidden && context.proctype != none) context.fail(where, "only a global can be hidden");
  if (declaration.hidden &&
      (type.scalar.meaning == Scalar::Meaning::channel || (type.scalar.bits == 1 && !declaration.width)))
    context.fail(where, "a bit, bool or chan cannot be hidden", "a byte can");
  const Id id = add_variable(context, declaration.name.text, type, where);
  context.program.variables[id].hidden = declaration.hidden;
  return id;
}

Id channel_type(LowerContext& context, const syntax::Buffer& buffer) {
  ChannelType type;
  for (const syntax::Type& field : buffer.fields) {
    if (field.name.text == "unsigned")
      context.fail(field.name.where, "a message's field cannot be an unsigned");
    for (const Leaf& leaf : leaves(context.program, base_type(context, field), "")) {
      type.fields.push_back(leaf.widened_bit ? bit_scalar : leaf.scalar);
      type.offsets.push_back(type.message_size);
      type.message_size += leaf.scalar.bytes();
    }
    if (type.fields.size() > most_message_fields)
      context.fail(field.name.where, fmt::format("a message has more than {} fields", most_message_fields));
  }
  // SPIN packs bits only beside other fields.
  if (type.fields == std::vector{bit_scalar}) type.fields = {byte_scalar};
  type.capacity = static_cast<std::uint32_t>(passive(context).size(
      buffer.capacity, 0, static_cast<std::int32_t>(largest_storage / type.message_size),
      "the channel's capacity"));
  std::vector<ChannelType>& types = context.program.channel_types;
  const auto id = static_cast<Id>(std::ranges::find(types, type) - types.begin());
  if (id == types.size()) types.push_back(std::move(type));
  return id;
}

/// Writes what gives one variable its declared value.
class Initialiser {
 public:
  Initialiser(LowerContext& context, Id variable, std::vector<Store>& stores)
      : context_(context), variable_(variable), stores_(stores) {}

  void add(const syntax::Declaration& declaration, const Type& type, const std::string& name,
           std::uint32_t offset) {
    const std::uint32_t count = std::max(type.length, 1U);
    const std::uint32_t stride = context_.program.element_size(type);
    if (type.structure == none && !declaration.buffer) {
      // A short list repeats its last value, so a single value fills the array.
      const auto given = static_cast<std::uint32_t>(declaration.values.size());
      for (std::uint32_t i = 0; i < given; ++i)
        store(type, offset + i * stride, passive(context_).value(declaration.values[i]),
              i + 1 == given ? count - i : 1);
      return;
    }
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::string element = type.length == 0 ? name : fmt::format("{}[{}]", name, i);
      if (declaration.buffer) {
        store(type, offset + i * stride, new_channel(declaration, element), 1);
      } else {
        add_fields(type.structure, element, offset + i * stride);
      }
    }
  }

 private:
  void add_fields(Id structure, const std::string& name, std::uint32_t offset) {
    const std::vector<Structure::Field>& fields = context_.program.structures[structure].fields;
    for (std::size_t i = 0; i < fields.size(); ++i)
      add(context_.typedefs[structure]->fields[i], fields[i].type, name + '.' + fields[i].name,
          offset + fields[i].offset);
  }

  Expr new_channel(const syntax::Declaration& declaration, const std::string& name) {
    Program& program = context_.program;
    const bool global = context_.proctype == none;
    std::vector<Channel>& channels =
        global ? program.channels : program.proctypes[context_.proctype].channels;
    if (channels.size() == most_channels)
      context_.give_up(declaration.name.where, fmt::format("there are more than {} channels", most_channels));
    channels.push_back({name, channel_type(context_, *declaration.buffer)});
    take_storage(context_, program.channel_types[channels.back().type].size(), declaration.name.where);
    const auto count = static_cast<std::int32_t>(channels.size());
    return global ? constant(count) : Expr{.op = Op::own_channel, .value = count - 1};
  }

  void store(const Type& type, std::uint32_t offset, Expr value, std::uint32_t count) {
    stores_.push_back(
        {{Op::load, type.scalar, static_cast<std::int32_t>(offset), variable_}, std::move(value), count});
  }

  LowerContext& context_;
  Id variable_;
  std::vector<Store>& stores_;
};

void initialise(LowerContext& context, const syntax::Declaration& declaration, Id variable,
                std::vector<Store>& stores) {
  const Var var = context.program.variables[variable];
  if (var.type.structure != none && !declaration.values.empty())
    context.warn(declaration.values[0].where, "a structure's initialiser has no effect",
                 "give its fields defaults");
  Initialiser(context, variable, stores).add(declaration, var.type, var.name, 0);
}

std::vector<Store>& creation_stores(LowerContext& context) {
  return context.proctype == none ? context.program.initialisers
                                  : context.program.proctypes[context.proctype].initialisers;
}

bool holds_array(const Program& program, const Type& type) {
  return type.length != 0 ||
         (type.structure != none &&
          std::ranges::any_of(program.structures[type.structure].fields,
                              [&](const auto& field) { return holds_array(program, field.type); }));
}

std::size_t nesting_of(const Program& program, const Type& type) {
  return type.structure == none ? 0 : program.structures[type.structure].nesting;
}

}  // namespace

Id declare_initialised(LowerContext& context, const syntax::Declaration& declaration) {
  const Id id = add_declared_variable(context, declaration);
  initialise(context, declaration, id, creation_stores(context));
  context.names.declare(declaration.name, {.id = id});
  return id;
}

std::vector<Store> declare_in_body(LowerContext& context, const syntax::Declaration& declaration) {
  const Location where = declaration.name.where;
  if (declaration.buffer)
    context.fail(where,
                 "a channel with a buffer must be declared before the first statement of its proctype");
  if (base_type(context, declaration.type).structure != none) {
    declare_initialised(context, declaration);
    return {};
  }
  const Id id = add_declared_variable(context, declaration);
  const Type type = context.program.variables[id].type;
  std::vector<Store> stores;
  initialise(context, declaration, id, stores);
  if (stores.empty()) {
    // Of an array, SPIN clears element 0 only, and models' counts depend on it.
    stores.push_back({{Op::load, type.scalar, 0, id}, constant(0)});
  } else if (type.length > 1 && !declaration.is_list) {
    context.warn(
        where, "trawl gives this value to every element; after a statement, SPIN gives it to the first only");
  }
  context.names.declare(declaration.name, {.id = id});
  return stores;
}

void declare_parameter(LowerContext& context, const syntax::Declaration& declaration) {
  const Location where = declaration.name.where;
  if (!declaration.values.empty() || declaration.buffer)
    context.fail(where, "a parameter has no initialiser");
  const Id id = add_declared_variable(context, declaration);
  const Type type = context.program.variables[id].type;
  if (holds_array(context.program, type)) context.fail(where, "a parameter cannot be an array, or hold one");
  for (const Leaf& leaf : leaves(context.program, type, ""))
    context.program.proctypes[context.proctype].parameters.push_back(
        {Op::load, leaf.scalar, static_cast<std::int32_t>(leaf.offset), id});
  context.parameter_types[context.proctype].push_back(type);
  context.names.declare(declaration.name, {.id = id});
}

void declare_structure(LowerContext& context, const syntax::Typedef& definition) {
  Structure structure{.name = std::string(definition.name.text)};
  std::unordered_map<std::string_view, bool> seen;
  for (const syntax::Declaration& field : definition.fields) {
    if (std::exchange(seen[field.name.text], true))
      context.fail(field.name.where, fmt::format("there is already a field '{}'", field.name.text));
    const Type type = declared_type(context, field);
    structure.fields.push_back({std::string(field.name.text), type, structure.size});
    structure.size += context.program.size_of(type);
    structure.nesting = std::max(structure.nesting, nesting_of(context.program, type) + 1);
    if (structure.size > largest_storage)
      context.fail(field.name.where,
                   fmt::format("with this, the structure takes more than {} KiB", largest_storage >> 10));
    if (structure.nesting > deepest_structure)
      context.give_up(field.name.where,
                      fmt::format("structures are nested more than {} deep", deepest_structure));
  }
  context.names.declare(definition.name, {Symbol::Kind::structure, static_cast<Id>(context.typedefs.size())});
  context.program.structures.push_back(std::move(structure));
  context.typedefs.push_back(&definition);
}

void declare_mtypes(LowerContext& context, const syntax::MtypeNames& list) {
  const Id set = mtype_set(context, list.set, list.names.front().where);
  std::vector<std::string>& values = context.program.mtypes[set].values;
  // Within one declaration the last name is the lowest.
  const std::size_t highest = values.size() + list.names.size();
  if (highest > most_mtype_values)
    context.give_up(list.names.back().where,
                    fmt::format("an mtype has more than {} names", most_mtype_values));
  values.resize(highest);
  for (std::size_t i = 0; i < list.names.size(); ++i) {
    values[highest - i - 1] = list.names[i].text;
    attempt_declaration(context, list.names[i], [&] {
      context.names.declare(list.names[i],
                            {Symbol::Kind::mtype_value, set, static_cast<std::int32_t>(highest - i)});
    });
  }
}

Expr declare_counter(LowerContext& context, Location where) {
  return {Op::load, byte_scalar, 0,
          add_variable(context, fmt::format("_for{}", where.line), {byte_scalar}, where)};
}

}  // namespace trawl::promela
