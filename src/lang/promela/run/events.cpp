#include "lang/promela/run/events.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "lang/promela/run/printing.hpp"

namespace trawl::promela {
namespace {

bool passes_observed_message(const System& system, const Happening& happening) {
  const std::vector<std::string>& patterns = system.request.events.channels;
  if (happening.queue.type == nullptr || happening.answers || patterns.empty()) return false;
  // `q` also selects `q[0]`, and `q[0]` is a name before it is a pattern.
  const std::string& name = happening.queue.channel->name;
  const std::string base = name.substr(0, name.find('['));
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), base.c_str(), 0) == 0;
  });
}

std::string message_label(const System& system, const Happening& happening) {
  return happening.queue.channel->name + (happening.step->kind == Step::Kind::send ? '!' : '?') +
         joined_by_commas(show_message(system.program, *happening.queue.type, happening.message));
}

}  // namespace

bool gives_event(const System& system, const Happening& happening) {
  return (system.request.events.prints && !happening.output.empty()) ||
         passes_observed_message(system, happening) || !happening.fair_labels.empty();
}

std::string event_key(const System& system, std::span<const Happening> happenings) {
  std::string key;
  for (const Happening& happening : happenings) {
    if (!gives_event(system, happening)) continue;
    for (const std::string& label : happening.fair_labels) key += fmt::format("{}l{};", happening.pid, label);
    const bool is_printed = happening.queue.type == nullptr;
    const std::string text = is_printed ? happening.output : message_label(system, happening);
    key += fmt::format("{}{}{}:{}", happening.pid, is_printed ? 'p' : 'm', text.size(), text);
  }
  return key;
}

void add_events(const System& system, std::span<const Happening> happenings, Successors& out) {
  std::string line;
  std::uint32_t printer = 0;
  for (const Happening& happening : happenings) {
    for (const std::string& label : happening.fair_labels) out.add_event({label, happening.pid});
    if (passes_observed_message(system, happening))
      out.add_event({message_label(system, happening), happening.pid});
    if (!system.request.events.prints) continue;
    for (const char letter : happening.output) {
      if (line.empty()) printer = happening.pid;
      if (letter != '\n') {
        line += letter;
      } else {
        out.add_event({std::exchange(line, {}), printer});
      }
    }
  }
  if (!line.empty()) out.add_event({line, printer});
}

}  // namespace trawl::promela
