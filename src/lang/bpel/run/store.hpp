#pragma once

#include <list>

#include "base/xml/path.hpp"
#include "lang/bpel/run/system.hpp"

namespace trawl::bpel {

/// One instance's data during a step. Its functions throw Fault, Outgrown and xml::Unsupported.
class Store {
 public:
  Store(const System& system, std::uint32_t slot, Instance& instance, Choices& choices, Effects& effects)
      : system_(system),
        process_index_(slot / system.bound),
        process_(system.process_in(slot)),
        instance_(instance),
        choices_(choices),
        effects_(effects) {}

  [[nodiscard]] bool holds(const Expression& condition);
  [[nodiscard]] std::int64_t count(const Expression& expression);
  /// The time until it first fires, and until it fires again. Only a script measures it, so else it is 0.
  [[nodiscard]] std::int64_t delay(const Timer& timer);
  [[nodiscard]] std::int64_t period(const Timer& timer);
  void assign(ActivityId id, const std::vector<Copy>& copies, const std::vector<VariableId>& validated = {});
  void validate(const std::vector<VariableId>& variables, bool needs_all_parts);
  /// The one in an endpoint reference.
  [[nodiscard]] std::string address(VariableId endpoint);

  /// A variable with all of its parts set.
  [[nodiscard]] Value whole(VariableId variable);
  /// The message to send, once its correlations have been seen to.
  [[nodiscard]] Value outgoing(ActivityId id, const Payload& payload);
  void incoming(ActivityId id, const Payload& payload, Value message);
  /// Whether the message agrees with the correlation sets that are initiated. Nothing if none is.
  [[nodiscard]] std::optional<bool> correlates(const Payload& payload, Value message);
  /// Any message that a partner might send to this instance.
  [[nodiscard]] Value invent(ActivityId id, const Payload& payload);

 private:
  xml::Element parsed(const std::string& text);
  xml::PathResult evaluate(const Expression& expression, xml::Node context = nullptr);
  /// Null if it may find nothing, and does.
  xml::Node select(const Selection& selection, const Value& value, bool may_find_nothing = false);
  const Value& readable(VariableId variable, const std::string& part);
  std::int64_t time_of(const Expression& time, bool is_deadline);
  xml::PathValue transformed(const std::vector<xml::PathResult>& arguments);
  void set_endpoint(VariableId endpoint, const Piece& piece);
  xml::PathValue seen(const Selection& read);
  std::optional<Piece> read(ActivityId id, const Copy& copy);
  void require_text(const Piece& piece);
  void copy_message(const Copy& copy);
  void check_kept_name(const Selection& target, xml::Node node, const Piece& piece);
  void write(const Selection& target, Value& value, const Piece& piece, bool keeps_name = false);
  void correlate(const Payload& payload, const Value& value);
  Value properties_of(const Correlation& correlation, const Value& value);
  std::string invent_part(const Inlet::Key& key);

  const System& system_;
  std::uint32_t process_index_;
  const Process& process_;
  Instance& instance_;
  Choices& choices_;
  Effects& effects_;
  std::list<xml::Document> documents_;
};

/// As `<message>`, with an element for each part.
[[nodiscard]] std::string message_text(const Process& process, const Payload& payload, const Value& message);
/// A part's text if that is all that it has, and else its XML.
[[nodiscard]] std::string shown(const std::string& part);

}  // namespace trawl::bpel
