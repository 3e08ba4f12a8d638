// A process of either version of BPEL, with all its names resolved.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/xml/document.hpp"

namespace trawl::bpel {

using xml::QualifiedName;

/// Activities are numbered in the order of the text, so those within one form a range. So do its variables.
using ActivityId = std::uint32_t;
using VariableId = std::uint32_t;
using LinkId = std::uint32_t;
inline constexpr std::uint32_t nothing = UINT32_MAX;

inline constexpr std::size_t most_activities = 20'000;
inline constexpr std::size_t longest_expression = 2'000;  ///< in tokens
/// Stands for each version's namespace in the names of the standard faults.
inline constexpr const char* standard_space = "bpel";

struct XPathToken {
  enum class Kind : std::uint8_t { name, string, number, symbol, variable, read };
  Kind kind = Kind::symbol;
  std::string text;  ///< of a string, without quotes; of a read, its index in Expression::reads

  [[nodiscard]] bool is(std::string_view spelling) const {
    return (kind == Kind::name || kind == Kind::symbol) && text == spelling;
  }
};

/// An expression of XPath 1.0, or one step of a path.
struct XPathTree {
  enum class Kind : std::uint8_t {
    string,
    number,
    read,       ///< `text` is an index into Expression::reads
    call,       ///< of the function `text`
    operation,  ///< `text` is the operator; with one operand it is a minus sign
    context,
    root,
    path,  ///< the first operand is where it starts, and the others are its steps
    step,  ///< `text` is the node test, and the operands are predicates. Without an axis, it only filters
  };
  Kind kind = Kind::string;
  std::string text;
  std::vector<XPathTree> operands;
  std::string axis;
};

/// What an expression gives, or sees of a variable.
enum class Sort : std::uint8_t { nodes, boolean, number, string };

struct Selection;

/// XPath 1.0, in which each access to the process's data has become a variable `$_N`.
struct Expression {
  std::string text;
  std::vector<XPathToken> tokens;
  XPathTree tree;
  std::vector<Selection> reads;
  std::vector<std::pair<std::string, std::string>> prefixes;
  bool is_opaque = false;

  [[nodiscard]] bool is_given() const { return is_opaque || !text.empty(); }
};

/// A link's status, a whole message, or one node of a variable.
struct Selection {
  VariableId variable = nothing;
  std::string part;
  Expression query;  ///< from the part's element
  LinkId link = nothing;
  Sort sort = Sort::nodes;  ///< another if its type is a simple one
};

/// An element, as canonical XML, or else text.
struct Piece {
  std::string text;
  bool is_element = false;
};

/// It copies from the first of these that is given.
struct Copy {
  std::optional<Piece> literal;
  Selection source;
  Expression expression;
  Selection target;
  bool keeps_source_name = false;
  bool may_find_nothing = false;
};

struct Part {
  std::string name;
  QualifiedName element;  ///< it has one of these, unless nothing declares it
  QualifiedName type;
};

struct Variable {
  std::string name;  ///< empty for a message that an activity discards
  std::string type;  ///< Definitions::key_of() its message type, element or type
  QualifiedName type_name;
  bool is_message = false;
  bool is_declared = true;  ///< else no WSDL has its type, and `parts` are those that the processes name
  std::vector<Part> parts;  ///< one without a name, unless it is a message or a correlation set
  std::vector<QualifiedName> properties;  ///< of a correlation set
  Place place;

  [[nodiscard]] const Part* find(std::string_view part) const {
    for (const Part& own : parts)
      if (own.name == part) return &own;
    return nullptr;
  }
};

struct Correlation {
  enum class Initiate : std::uint8_t { no, yes, join };
  VariableId set = nothing;
  Initiate initiate = Initiate::no;
  std::vector<Selection> properties;
};

/// What an activity sends, or what it receives.
struct Payload {
  VariableId variable = nothing;
  std::string only_part;  ///< if the variable is no message, the part that it stands for
  std::vector<Correlation> correlations;
  std::vector<Copy> copies;  ///< `toParts` or `fromParts`, to or from a variable without a name
};

/// Of a `wait` or an alarm.
struct Timer {
  Expression duration;
  Expression deadline;
  Expression period;
};

/// A `catch`, or a fault that an operation declares.
struct FaultKind {
  QualifiedName name;  ///< empty for any
  VariableId variable = nothing;
  ActivityId handler = nothing;
};

struct Link {
  std::string name;
  ActivityId flow = nothing;
  ActivityId source = nothing;
  ActivityId target = nothing;
  Expression condition;
};

struct Activity {
  enum class Kind : std::uint8_t {
    empty,
    assign,
    invoke,
    receive,
    reply,
    wait,
    raise,
    rethrow,
    compensate,
    exit,
    sequence,
    flow,
    choice,
    loop,
    repeat,
    for_each,
    pick,
    on_message,
    on_alarm,
    scope,
  };
  Kind kind = Kind::empty;
  std::string element;  ///< empty for one that the text only implies
  std::string name;
  Place place;
  ActivityId parent = nothing;
  ActivityId end = 0;  ///< past the last one within it
  VariableId first_variable = 0;
  VariableId end_variable = 0;
  std::uint32_t branch = 0;  ///< which branch of a flow runs it, for fairness
  /// For a scope: its body; then its own `compensate`, for the default handlers; then the written handlers.
  std::vector<ActivityId> children;

  std::vector<LinkId> incoming;
  std::vector<LinkId> outgoing;
  Expression join;
  bool suppresses_join_failure = false;

  /// Of a choice, one for each child but an `else`. Of `for_each`, the first and the last value.
  std::vector<Expression> conditions;
  std::vector<Copy> copies;  ///< of a scope, its initial values
  VariableId counter = nothing;
  Timer timer;
  std::vector<VariableId> validated;
  /// Its children, or for a scope its body and its event handlers, run side by side.
  bool is_concurrent = false;
  /// What is within it may run again and again.
  bool repeats = false;

  std::string partner_link;
  std::string operation;
  std::string exchange;
  QualifiedName port_type;
  Payload sent;  ///< also the data of a `throw`
  Payload received;
  bool is_two_way = false;
  bool creates_instance = false;

  QualifiedName fault;
  std::vector<FaultKind> faults;
  ActivityId compensation = nothing;
  bool exits_on_standard_fault = false;
  ActivityId owner = nothing;  ///< the scope in whose handler a `compensate` or `rethrow` stands
  std::string target;          ///< of a `compensate`; empty for all

  // For a process that is bound to a task.
  std::string event;
  std::string constraint;

  [[nodiscard]] bool takes_request() const { return kind == Kind::receive || kind == Kind::on_message; }
  /// "invoke SendRequest"
  [[nodiscard]] std::string title() const {
    const std::string& detail = name.empty() ? operation : name;
    return detail.empty() ? element : element + ' ' + detail;
  }
};

struct PartnerLink {
  std::string name;
  std::string type;
  QualifiedName own_port;  ///< the port types of its roles
  QualifiedName partner_port;
};

struct Process {
  std::string name;
  std::string task;
  /// It is abstract, or a sketch without partner links, so what it never sets may have any value.
  bool is_sketch = false;
  std::vector<Activity> activities;  ///< the first is the process as a scope
  std::vector<Variable> variables;
  std::vector<Link> links;
  std::vector<PartnerLink> partner_links;
  std::uint32_t branches = 1;

  [[nodiscard]] bool contains(ActivityId outer, ActivityId inner) const {
    return outer <= inner && inner < activities[outer].end;
  }
};

/// The name of the element that holds a part's value.
[[nodiscard]] inline QualifiedName root_name(const Part& part) {
  return xml::is_name(part.element.local) ? part.element
                                          : QualifiedName{"", part.name.empty() ? "value" : part.name};
}

}  // namespace trawl::bpel
