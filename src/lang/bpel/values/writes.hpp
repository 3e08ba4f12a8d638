// Where each part can get a value from: the reaching definitions of data-flow analysis.

#pragma once

#include <map>

#include "lang/bpel/values/route.hpp"
#include "lang/bpel/values/shape.hpp"

namespace trawl::bpel {

class System;

/// A place where a part, or with an opaque copy a node, takes an open value.
struct Inlet {
  struct Key {
    std::uint32_t process = 0;
    ActivityId activity = nothing;  ///< `nothing` for a variable that is read and was never set
    VariableId variable = nothing;
    std::string part;
    std::uint32_t copy = nothing;

    // NOLINTNEXTLINE(modernize-use-nullptr): it takes the generated comparison with 0 for a pointer's
    friend auto operator<=>(const Key&, const Key&) = default;
  };
  Key key;
  Shape shape;
  std::size_t top = 0;   ///< the node of the shape that is open
  bool repeats = false;  ///< two of its values may meet in one instance
};

/// It takes its value from the first of these that is given. With none, the value is unknown but not open.
struct Write {
  std::size_t inlet = SIZE_MAX;
  std::vector<Piece> literals;
  Selection source;
  const Expression* expression = nullptr;

  Moment read_at;
  Moment at;
  Selection target;
  bool keeps_source_name = false;
  bool may_keep_attributes = false;  ///< as a copy of text to an element does
  bool is_certain = true;            ///< once its activity has completed
  /// Of an inlet, the fields that a correlation set decides.
  std::vector<const Selection*> pinned;
};

class Writes {
 public:
  /// The orders within an activity that exchanges messages. Copies to what is sent come before, and copies
  /// from what is received after.
  static constexpr std::uint32_t sending = 1U << 30, receiving = sending + 2, leaving = UINT32_MAX;

  /// Adds to `inlets`.
  Writes(const System& system, std::vector<Inlet>& inlets);

  /// Those to the part whose values may still be there at that moment. The attributes of the part's
  /// element count only `with_attributes`.
  [[nodiscard]] std::vector<std::size_t> reaching(Moment use, VariableId variable, const std::string& part,
                                                  bool with_attributes) const;
  /// Whether every run has written the part by then.
  [[nodiscard]] bool is_set(Moment use, VariableId variable, const std::string& part) const;
  [[nodiscard]] std::size_t count(std::uint32_t process, VariableId variable, const std::string& part) const;
  [[nodiscard]] const Write& operator[](std::size_t index) const { return writes_[index]; }

 private:
  void add(Write write);
  void add_activity(std::uint32_t process, ActivityId id);
  void add_copies(Moment first, const std::vector<Copy>& copies);
  void add_counter(std::uint32_t process, ActivityId id);
  void add_open(Moment at, VariableId variable, const std::vector<Correlation>& correlations = {});
  void add_inlet(Write write, Inlet::Key key);
  void add_parts(Moment from, VariableId sent, Moment to, VariableId received, bool is_certain = true);
  void add_message(Moment at, VariableId variable, const std::map<std::string, std::string>& message);
  void add_request(Moment at, const Activity& activity);
  void add_answer(Moment at, const Activity& activity);
  void add_caught(Moment at, VariableId variable);
  void add_correlations(Moment at, const Payload& payload, bool is_from_outside);

  const System& system_;
  std::vector<Inlet>& inlets_;
  std::vector<Write> writes_;
  std::map<std::tuple<std::uint32_t, VariableId, std::string>, std::vector<std::size_t>> by_part_;
  /// What each activity sends or throws, by its operation.
  std::multimap<std::string, Moment> senders_;
};

/// Whether the activity may run more than once in an instance.
[[nodiscard]] bool runs_repeatedly(const Process& process, ActivityId id);

}  // namespace trawl::bpel
