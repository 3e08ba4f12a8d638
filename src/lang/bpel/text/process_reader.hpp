#pragma once

#include "lang/bpel/text/data_reader.hpp"
#include "lang/bpel/text/reader.hpp"

namespace trawl::bpel {

/// Reads the activities of one process. What it refuses, it throws as an InputError.
class ProcessReader {
 public:
  ProcessReader(xml::Element root, const Definitions& definitions, const Lanes& lanes)
      : root_(root), dialect_(root), definitions_(definitions), lanes_(lanes) {}

  [[nodiscard]] Process read();

 private:
  using Kind = Activity::Kind;

  /// What an activity inherits from those around it.
  struct Surroundings {
    ActivityId parent = nothing;
    std::uint32_t branch = 0;
    bool suppresses_join_failure = false;
    bool exits_on_standard_fault = false;
    ActivityId handled_scope = nothing;
    ActivityId faulted_scope = nothing;
    bool is_in_lane = false;
  };

  Activity& at(ActivityId id) { return process_.activities[id]; }

  // Activities, in process_reader.cpp.
  ActivityId open(xml::Element element, Kind kind, const Surroundings& around);
  ActivityId add(xml::Element element, Kind kind, Surroundings around, bool has_links = true);
  ActivityId add_only_child(xml::Element parent, const Surroundings& around);
  ActivityId add_enclosed_child(xml::Element parent, const Surroundings& around);
  void attach_links(xml::Element element, ActivityId id);
  Expression condition(xml::Element holder, const char* name = "condition");
  Timer timer(xml::Element holder);
  void read_basic(xml::Element element, Activity& activity, const Surroundings& around);
  void read_assign(xml::Element element, Activity& activity);
  void read_structured(xml::Element element, ActivityId id, const Surroundings& around);
  void read_flow(xml::Element element, ActivityId id, Surroundings around);
  void read_choice(xml::Element element, ActivityId id, const Surroundings& around);
  void read_for_each(xml::Element element, ActivityId id, Surroundings around);
  void note_lane(ActivityId first, ActivityId lane);

  // Scopes and their handlers, in scope_reader.cpp.
  void read_scope(xml::Element element, ActivityId id, Surroundings around);
  void declare_in_scope(xml::Element element, ActivityId id);
  void declare_partner_link(xml::Element element, ActivityId scope);
  void read_catch(xml::Element element, ActivityId scope, const Surroundings& around);
  void read_event_handler(xml::Element element, ActivityId scope, Surroundings around);

  xml::Element root_;
  Dialect dialect_;
  const Definitions& definitions_;
  Lanes lanes_;
  Process process_;
  DataReader data_{process_, definitions_, dialect_};
  std::set<std::string> assigned_links_;  ///< the partner links whose endpoints are copied
};

}  // namespace trawl::bpel
