#include <fmt/format.h>

#include <algorithm>

#include "lang/bpel/run/system.hpp"

namespace trawl::bpel {
namespace {

/// A process and one of its partner links. All activities that name no link share the one without a name.
using End = std::pair<std::uint32_t, std::string>;

class Wiring {
 public:
  explicit Wiring(System& system) : system_(system), processes_(system.project.processes) {}

  void fix(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == text.npos) throw InputError("--wire takes PROCESS.LINK=PROCESS.LINK");
    const End one = end_named(text.substr(0, equals)), other = end_named(text.substr(equals + 1));
    fixed_[one] = other;
    fixed_[other] = one;
  }

  void connect() {
    for_each_activity([&](std::uint32_t process, ActivityId id, const Activity& activity) {
      if (activity.takes_request())
        system_.port_of[{process, id}] = port({process, activity.partner_link}, activity);
      if (activity.kind != Activity::Kind::invoke) return;
      const std::set<End> targets = targets_of(process, activity);
      for (const End& target : targets) {
        peers_.emplace(End{process, activity.partner_link}, target);
        peers_.emplace(target, End{process, activity.partner_link});
        const std::uint32_t its_port = system_.port_of[{process, id}] = port(target, activity);
        fed_.insert(its_port);
        if (targets.size() > 1)
          system_.ports_by_address[{process, id}][address_of(processes_[target.first].name, target.second)] =
              its_port;
      }
    });
    // On a link between two processes, the environment neither takes nor gives.
    for_each_activity([&](std::uint32_t process, ActivityId id, const Activity& activity) {
      const auto peer = peers_.find({process, activity.partner_link});
      if (peer == peers_.end()) return;
      if (activity.kind == Activity::Kind::invoke)
        system_.port_of.try_emplace({process, id}, port(peer->second, activity));
      if (!activity.takes_request()) return;
      const std::uint32_t own = system_.port_of.at({process, id});
      if (fed_.contains(own) || !activity.partner_link.empty() || !activity.creates_instance)
        system_.ports[own].is_open = false;
    });
  }

 private:
  void for_each_activity(const std::function<void(std::uint32_t, ActivityId, const Activity&)>& visit) const {
    for (std::uint32_t process = 0; process < processes_.size(); ++process)
      for (ActivityId id = 0; id < processes_[process].activities.size(); ++id)
        visit(process, id, processes_[process].activities[id]);
  }

  std::string name_of(const End& end) const {
    return processes_[end.first].name + (end.second.empty() ? "" : '.' + end.second);
  }

  End end_named(const std::string& name) const {
    std::optional<End> found;
    for_each_activity([&](std::uint32_t process, ActivityId, const Activity& activity) {
      if (!activity.operation.empty() && name_of({process, activity.partner_link}) == name)
        found = {process, activity.partner_link};
    });
    if (!found)
      throw InputError(fmt::format("--wire names '{}', which is no link that a process uses", name));
    return *found;
  }

  std::uint32_t port(const End& end, const Activity& activity) {
    const auto [found, is_new] =
        port_ids_.try_emplace({end, activity.operation}, static_cast<std::uint32_t>(system_.ports.size()));
    if (is_new) system_.ports.push_back({end.first, end.second, activity.operation});
    return found->second;
  }

  /// Several only if the process can choose, by the endpoint that it gives the link.
  std::set<End> targets_of(std::uint32_t from, const Activity& invoke) const {
    if (const auto found = fixed_.find({from, invoke.partner_link}); found != fixed_.end())
      return {found->second};
    std::set<End> ends;
    for (std::uint32_t process = 0; process < processes_.size(); ++process) {
      if (process == from) continue;
      for (const PartnerLink& link : processes_[process].partner_links)
        if (!link.own_port.local.empty() && link.own_port == invoke.port_type)
          ends.emplace(process, link.name);
      for (const Activity& activity : processes_[process].activities)
        if (activity.takes_request() && activity.operation == invoke.operation &&
            (activity.port_type.local == invoke.port_type.local || activity.port_type.local.empty() ||
             invoke.port_type.local.empty()))
          ends.emplace(process, activity.partner_link);
    }
    std::erase_if(ends, [this](const End& end) { return fixed_.contains(end); });
    if (ends.size() > 1 && invoke.endpoint == nothing)
      throw InputError({.place = invoke.place,
                        .message = fmt::format("both {} and {} offer {}", name_of(*ends.begin()),
                                               name_of(*ends.rbegin()), invoke.operation),
                        .hint = fmt::format("choose, as in --wire {}={}",
                                            name_of({from, invoke.partner_link}), name_of(*ends.begin()))});
    return ends;
  }

  System& system_;
  const std::vector<Process>& processes_;
  std::map<End, End> fixed_, peers_;
  std::map<std::pair<End, std::string>, std::uint32_t> port_ids_;
  std::set<std::uint32_t> fed_;
};

}  // namespace

void wire(System& system, const std::vector<std::string>& wires) {
  Wiring wiring(system);
  for (const std::string& text : wires) wiring.fix(text);
  wiring.connect();
}

}  // namespace trawl::bpel
