#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.hpp"

namespace trawl::tropos {

/// An index into Requirements::classes.
using ClassId = std::uint32_t;

inline constexpr std::uint32_t most_classes = 10'000;
inline constexpr std::uint32_t most_attributes = 1000;
inline constexpr std::uint32_t most_instances = 1000;
/// Of an integer range or an enumeration.
inline constexpr std::uint32_t most_values = 4096;
inline constexpr std::int32_t largest_integer = 1'000'000'000;

struct Name {
  std::string text;
  Location where;
};

struct Sort {
  enum class Kind : std::uint8_t { boolean, integer, enumeration, reference, none };
  Kind kind = Kind::boolean;
  /// Every value is a number in low..high: 0 and 1, the integer itself, or an index into `names`. A
  /// reference's values are the slots of `target`, which the bounds decide.
  std::int32_t low = 0;
  std::int32_t high = 1;
  std::vector<std::string> names;
  Name target_name;
  ClassId target = 0;
};

struct Attribute {
  Name name;
  Sort sort;
  bool constant = false;
  bool optional = false;
  /// One of `actor`, `super`, `depender`, `dependee`, `sender` and `receiver`, from the class's header.
  bool from_header = false;
};

/// Where the header's attributes stand in Class::attributes.
inline constexpr std::uint32_t actor_attribute = 0;
inline constexpr std::uint32_t super_attribute = 1;
inline constexpr std::uint32_t sender_attribute = 0;
inline constexpr std::uint32_t receiver_attribute = 1;

struct Term {
  enum class Root : std::uint8_t {
    name,      ///< not yet resolved
    variable,  ///< `value` counts the binders from the outside; `self` is 0
    literal,   ///< `value` is in the terms of `sort`
    none,
  };
  Root root = Root::name;
  std::int32_t value = 0;
  /// As written, but for a leading `self` or literal.
  std::vector<Name> names;
  /// From a variable on, indices into the Class::attributes of each class on the way.
  std::vector<std::uint32_t> path;
  /// The class of the variable, if `root` is one.
  ClassId origin = 0;
  Sort sort;
  Location where;
};

struct Formula {
  enum class Op : std::uint8_t {
    // Over `terms`.
    truth,
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least,
    fulfilled,
    just_fulfilled,
    just_created,
    changed,
    // Over `operands`, of which a conjunction or disjunction has two or more.
    negation,
    conjunction,
    disjunction,
    implication,
    equivalence,
    next,
    eventually,
    always,
    until,
    previous,
    once,
    so_far,
    since,
    forall,
    exists,
  };
  Op op = Op::truth;
  std::vector<Formula> operands;
  std::vector<Term> terms;
  /// Of a quantifier.
  Name variable;
  Name range_name;
  ClassId range = 0;
  Location where;
};

enum class Role : std::uint8_t { constraint, assertion, possibility };

struct Clause {
  enum class Event : std::uint8_t { invariant, creation, fulfillment };
  Event event = Event::invariant;
  Role role = Role::constraint;
  /// A definition is both. An invariant is a condition.
  bool condition = true;
  bool trigger = false;
  Formula formula;
  std::string text;
  Location where;
};

struct Class {
  enum class Kind : std::uint8_t { entity, actor, goal, task, softgoal, resource, message };
  enum class Mode : std::uint8_t { none, achieve, maintain, achieve_and_maintain, avoid };
  Name name;
  Kind kind = Kind::entity;
  bool dependency = false;
  Mode mode = Mode::none;
  /// Those of the header come first.
  std::vector<Attribute> attributes;
  std::vector<Clause> clauses;
  std::optional<ClassId> parent;

  /// Only goals, tasks, softgoals and resources have a mode, and can be fulfilled.
  [[nodiscard]] bool has_mode() const noexcept { return mode != Mode::none; }
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view attribute) const;
};

/// A global invariant, whose role is `constraint` and which has no name, an assertion or a possibility.
struct Global {
  Role role = Role::constraint;
  Name name;
  Formula formula;
  std::string text;
};

struct Bound {
  Name name;  ///< a class, or "*"
  std::uint32_t instances = 1;
};

/// A Formal Tropos model, with its names resolved and its sorts checked. All is in the order of the text.
struct Requirements {
  std::vector<Class> classes;
  std::vector<Global> globals;
  std::vector<Bound> bounds;
  std::map<std::string, ClassId, std::less<>> class_by_name;

  [[nodiscard]] std::optional<ClassId> find(std::string_view name) const;
  /// Whether `ancestor` is `id` or lies above it along `Super`.
  [[nodiscard]] bool is_within(ClassId id, ClassId ancestor) const;
};

/// What a process's `event` attribute does to one instance.
struct EventAction {
  bool creates = true;  ///< else it fulfils
  ClassId subject = 0;
  /// Over `self`, the task's instance, and the subject.
  Formula condition;
};

/// Whether it has a future operator.
[[nodiscard]] bool looks_ahead(const Formula& formula);
/// Compares in any letter case.
[[nodiscard]] bool is_word(std::string_view text, std::string_view keyword);

}  // namespace trawl::tropos
