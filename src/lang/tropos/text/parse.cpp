#include "lang/tropos/text/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "lang/tropos/text/formula_parser.hpp"
#include "lang/tropos/text/resolve.hpp"

namespace trawl::tropos {
namespace {

/// In the order of Class::Kind.
constexpr std::array<std::string_view, 7> class_keywords{"Entity",   "Actor",    "Goal",   "Task",
                                                         "Softgoal", "Resource", "Message"};

class ModelParser : FormulaParser {
 public:
  using FormulaParser::FormulaParser;

  Requirements model() && {
    while (!cursor.at_end()) declaration();
    if (model_.classes.empty()) cursor.expected("a class", "such as: Actor Customer");
    return std::move(model_);
  }

 private:
  void declaration() {
    for (std::size_t kind = 0; kind < class_keywords.size(); ++kind)
      if (accept_word(class_keywords[kind])) return add_class(static_cast<Class::Kind>(kind));
    if (accept_word("Assertion")) return add_global(Role::assertion, name("the assertion's name"));
    if (accept_word("Possibility")) return add_global(Role::possibility, name("the possibility's name"));
    if (accept_word("Global")) {
      expect_word("Invariant");
      return add_global(Role::constraint, {"", cursor.previous().where});
    }
    if (accept_word("Bound")) return add_bound();
    std::vector<std::string_view> known(class_keywords.begin(), class_keywords.end());
    known.insert(known.end(), {"Assertion", "Possibility", "Global", "Bound", "Attribute", "Invariant",
                               "Creation", "Fulfillment", "Super"});
    cursor.expected("a class, a clause, a query or a bound",
                    at_word("Attribute") || cursor.peek(1).is(":")
                        ? "attributes follow the word Attribute, before the class's clauses"
                    : at_word("Invariant") ? "outside a class, write Global Invariant"
                                           : spelling_hint(cursor.peek().text, known));
  }

  void add_global(Role role, Name title) {
    const std::size_t start = cursor.position();
    Formula read = formula();
    model_.globals.push_back({role, std::move(title), std::move(read), spell(cursor.since(start))});
  }

  void add_bound() {
    Bound bound{cursor.at("*") ? Name{"*", cursor.take().where} : name("a class or '*'")};
    bound.instances = static_cast<std::uint32_t>(cursor.expect_number(most_instances));
    if (bound.instances == 0) cursor.fail(cursor.previous(), "a bound is at least 1");
    model_.bounds.push_back(std::move(bound));
  }

  void add_class(Class::Kind kind) {
    if (model_.classes.size() == most_classes)
      cursor.fail(cursor.previous(), fmt::format("the model has more than {} classes", most_classes));
    Class declared{.kind = kind};
    const bool intentional = kind >= Class::Kind::goal && kind <= Class::Kind::resource;
    declared.dependency = intentional && accept_word("Dependency");
    declared.name = name("the class's name");
    if (intentional) declared.mode = mode();
    if (declared.dependency) {
      add_header(declared, "Depender", "depender");
      add_header(declared, "Dependee", "dependee");
    } else if (intentional) {
      add_header(declared, "Actor", "actor");
      if (at_word("Super")) add_header(declared, "Super", "super");
    } else if (kind == Class::Kind::message) {
      add_header(declared, "Sender", "sender");
      add_header(declared, "Receiver", "receiver");
    }
    while (accept_word("Attribute")) {
      do add_attribute(declared);
      while (at_word("constant") || at_word("optional") || cursor.peek(1).is(":"));
    }
    while (add_clauses(declared)) {
    }
    model_.classes.push_back(std::move(declared));
  }

  Class::Mode mode() {
    if (!accept_word("Mode")) return Class::Mode::achieve;
    if (accept_word("maintain")) return Class::Mode::maintain;
    if (accept_word("avoid")) return Class::Mode::avoid;
    if (!accept_word("achieve")) cursor.expected("achieve, maintain, achieve&maintain or avoid");
    if (!cursor.accept("&")) return Class::Mode::achieve;
    expect_word("maintain");
    return Class::Mode::achieve_and_maintain;
  }

  void add_header(Class& owner, std::string_view keyword, std::string attribute) {
    expect_word(keyword);
    const Location where = cursor.previous().where;
    owner.attributes.push_back({.name = {std::move(attribute), where},
                                .sort = {.kind = Sort::Kind::reference, .target_name = name("a class")},
                                .constant = true,
                                .from_header = true});
  }

  void add_attribute(Class& owner) {
    if (owner.attributes.size() == most_attributes)
      cursor.fail(cursor.peek(), fmt::format("the class has more than {} attributes", most_attributes));
    Attribute attribute;
    while (!cursor.peek(1).is(":") && (at_word("constant") || at_word("optional")))
      (is_word(cursor.take().text, "constant") ? attribute.constant : attribute.optional) = true;
    attribute.name = name("an attribute's name");
    cursor.expect(":");
    attribute.sort = sort();
    owner.attributes.push_back(std::move(attribute));
  }

  Sort sort() {
    const Token& start = cursor.peek();
    Sort read;
    if (accept_word("boolean")) return read;
    if (accept_word("integer")) {
      if (!cursor.accept("[")) cursor.fail(start, "this integer is unbounded", "give a range: integer[0..9]");
      read = {.kind = Sort::Kind::integer, .low = integer()};
      cursor.expect("..");
      read.high = integer();
      cursor.expect("]");
      if (read.high < read.low) cursor.fail(start, "this range is empty");
    } else if (cursor.accept("{")) {
      read.kind = Sort::Kind::enumeration;
      do {
        Name value = name("a value's name");
        if (std::ranges::count(read.names, value.text) > 0)
          cursor.fail(cursor.previous(), fmt::format("'{}' is listed twice", value.text));
        read.names.push_back(std::move(value.text));
      } while (read.names.size() <= most_values && cursor.accept(","));
      read.high = static_cast<std::int32_t>(read.names.size()) - 1;
      if (read.names.size() <= most_values) cursor.expect("}");
    } else {
      return {.kind = Sort::Kind::reference, .target_name = name("a class, boolean, integer[..] or {..}")};
    }
    if (std::int64_t{read.high} - read.low >= most_values)
      cursor.fail(start, fmt::format("this sort has more than {} values", most_values));
    return read;
  }

  [[nodiscard]] std::optional<Role> role_here() const {
    if (at_word("constraint")) return Role::constraint;
    if (at_word("assertion")) return Role::assertion;
    return at_word("possibility") ? std::optional(Role::possibility) : std::nullopt;
  }

  [[nodiscard]] bool at_strength() const {
    const std::size_t ahead = role_here() ? 1 : 0;
    return at_word("trigger", ahead) || at_word("condition", ahead) || at_word("definition", ahead);
  }

  bool add_clauses(Class& owner) {
    if (accept_word("Invariant")) {
      add_clause(owner, Clause::Event::invariant);
      return true;
    }
    const bool creation = accept_word("Creation");
    if (!creation && !accept_word("Fulfillment")) return false;
    if (!creation && !owner.has_mode())
      cursor.fail(cursor.previous(), fmt::format("{} has no mode, so it is never fulfilled", owner.name.text),
                  "only goals, tasks, softgoals and resources are");
    if (!at_strength()) cursor.expected("'condition', 'trigger' or 'definition'");
    while (at_strength()) add_clause(owner, creation ? Clause::Event::creation : Clause::Event::fulfillment);
    return true;
  }

  void add_clause(Class& owner, Clause::Event event) {
    Clause clause{.event = event, .where = cursor.peek().where};
    if (const std::optional<Role> role = role_here()) {
      clause.role = *role;
      cursor.take();
    }
    if (event != Clause::Event::invariant) {
      clause.condition = !at_word("trigger");
      clause.trigger = !at_word("condition");
      cursor.take();
    }
    const std::size_t start = cursor.position();
    clause.formula = formula();
    clause.text = spell(cursor.since(start));
    owner.clauses.push_back(std::move(clause));
  }

  Requirements model_;
};

}  // namespace

Requirements parse_requirements(const SourceMap& sources, std::uint32_t file) {
  Requirements model = ModelParser(sources, file).model();
  resolve(model, sources);
  return model;
}

Formula parse_formula(const SourceMap& sources, std::uint32_t file, const Requirements& model,
                      std::optional<ClassId> self) {
  FormulaParser parser(sources, file);
  Formula formula = parser.formula();
  if (!parser.cursor.at_end()) parser.cursor.expected("an operator");
  resolve(formula, model, self, sources);
  return formula;
}

std::vector<EventAction> parse_event(const SourceMap& sources, std::uint32_t file, const Requirements& model,
                                     ClassId task) {
  FormulaParser parser(sources, file);
  std::vector<EventAction> actions;
  do {
    const bool creates = parser.accept_word("Create");
    if (!creates && !parser.accept_word("Fulfill")) parser.cursor.expected("'Create' or 'Fulfill'");
    Formula bound = parser.binder(Formula::Op::exists, false);
    resolve(bound, model, task, sources);
    actions.push_back({creates, bound.range, std::move(bound.operands.front())});
  } while (parser.cursor.accept("&"));
  if (!parser.cursor.at_end()) parser.cursor.expected("'&'");
  return actions;
}

}  // namespace trawl::tropos
