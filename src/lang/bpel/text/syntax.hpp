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
inline constexpr const char* reference_space = "http://docs.oasis-open.org/wsbpel/2.0/serviceref";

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
  bool is_blank = false;  ///< its element is there and empty, so that it cannot be evaluated

  [[nodiscard]] bool is_given() const { return is_opaque || is_blank || !text.empty(); }
};

/// A link's status, a whole message, or one node of a variable.
struct Selection {
  VariableId variable = nothing;
  std::string part;
  Expression query;  ///< from the part's element
  LinkId link = nothing;
  Sort sort = Sort::nodes;     ///< another if its type is a simple one
  bool is_simple = false;      ///< its part has a simple type, and the process is held to its types
  bool is_string = false;      ///< that type is xsd:string, or comes from it
  bool ignores_space = false;  ///< it is a property, to whose type space around a value means nothing

  /// To a copy, a value of a simple type is text, though it is kept in an element (WS-BPEL 2.0, 8.4.1).
  [[nodiscard]] bool is_text() const { return is_simple && !query.is_given(); }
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
  bool needs_text = false;  ///< its target is text, and only a string may be empty (WS-BPEL 2.0, 8.4.2)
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
  bool is_endpoint = false;  ///< it holds the reference to the partner of the link of its name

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
  std::string only_part;     ///< if the variable is no message, the part that it stands for
  std::string message_type;  ///< and the type of that part's message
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
  ActivityId isolated_source = nothing;  ///< an isolated scope that it leaves, and that hides its status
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
    validate,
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
  ActivityId original = 0;   ///< itself, or in a later lane the same activity of the first
  /// For a scope: its body; then its own `compensate`, for the default handlers; then the written handlers.
  std::vector<ActivityId> children;

  std::vector<LinkId> incoming;
  std::vector<LinkId> outgoing;
  Expression join;
  bool suppresses_join_failure = false;
  /// A concurrent activity writes what its initial values or its timer read, or its transition conditions.
  bool races_on_entry = false;
  bool races_on_exit = false;

  /// Of a choice, one for each child but an `else`. Of `for_each`, the first and the last value, and
  /// maybe how many branches complete it. Its children are its lanes, whose first variable is the counter.
  std::vector<Expression> conditions;
  std::vector<Copy> copies;  ///< of a scope, its initial values
  bool counts_only_successes = false;
  Timer timer;
  std::vector<VariableId> validated;
  /// Its children, or for a scope its body and its event handlers, run side by side.
  bool is_concurrent = false;
  /// What is within it may run again and again.
  bool repeats = false;

  std::string partner_link;
  ActivityId link_scope = 0;  ///< which declares that link
  std::string operation;
  std::string exchange;
  std::string request_key;       ///< the same for a request and its reply
  ActivityId request_scope = 0;  ///< by whose end the reply is due
  VariableId endpoint = nothing;
  QualifiedName port_type;
  Payload sent;  ///< also the data of a `throw`
  Payload received;
  bool is_two_way = false;
  bool creates_instance = false;

  QualifiedName fault;
  std::vector<FaultKind> faults;
  ActivityId compensation = nothing;
  ActivityId termination = nothing;
  bool is_isolated = false;
  std::vector<ActivityId> rivals;  ///< the isolated scopes with which it shares a variable
  std::vector<ActivityId> events;  ///< the first lane of each event handler
  bool exits_on_standard_fault = false;
  ActivityId owner = nothing;  ///< the scope in whose handler a `compensate` or `rethrow` stands
  std::string target;          ///< of a `compensate`; empty for all

  // For a lane of an event handler, which is an `on_message` or an `on_alarm`. The next lane follows its end.
  ActivityId first_lane = nothing;
  bool is_spare = false;
  bool needs_few_lanes = false;  ///< of the first: more runs at once could bring about nothing new

  // For a process that is bound to a task.
  std::string event;
  std::string constraint;

  [[nodiscard]] bool takes_request() const { return kind == Kind::receive || kind == Kind::on_message; }
  [[nodiscard]] bool is_timer() const { return kind == Kind::wait || kind == Kind::on_alarm; }
  /// "invoke SendRequest"
  [[nodiscard]] std::string title() const {
    const std::string& detail = name.empty() ? operation : name;
    return detail.empty() ? element : element + ' ' + detail;
  }
};

struct PartnerLink {
  std::string name;
  std::string type;
  bool has_own_role = false;
  bool has_partner_role = false;
  QualifiedName own_port;  ///< the port types of its roles
  QualifiedName partner_port;
  ActivityId scope = 0;
  VariableId endpoint = nothing;  ///< if a copy uses its partner's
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

  /// Of the data that it carries, which must have a variable.
  [[nodiscard]] const std::string& type_of(const Payload& payload) const {
    return payload.message_type.empty() ? variables[payload.variable].type : payload.message_type;
  }
  [[nodiscard]] bool contains(ActivityId outer, ActivityId inner) const {
    return outer <= inner && inner < activities[outer].end;
  }
  /// `nothing` for the process itself.
  [[nodiscard]] ActivityId scope_around(ActivityId id) const {
    do id = activities[id].parent;
    while (id != nothing && activities[id].kind != Activity::Kind::scope);
    return id;
  }
};

/// How the key of a request ends that is due by the end of that scope.
[[nodiscard]] inline std::string scope_suffix(ActivityId scope) {
  return scope == 0 ? "" : '@' + std::to_string(scope);
}
/// Where a process takes the requests of one of its partner links.
[[nodiscard]] inline std::string address_of(const std::string& process, const std::string& link) {
  return "urn:trawl:" + process + '.' + link;
}

/// The name of the element that holds a part's value.
[[nodiscard]] inline QualifiedName root_name(const Part& part) {
  return xml::is_name(part.element.local) ? part.element
                                          : QualifiedName{"", part.name.empty() ? "value" : part.name};
}

}  // namespace trawl::bpel
