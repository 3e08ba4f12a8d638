#include "report/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace trawl {
namespace {

constexpr std::size_t page_width = 100;
constexpr std::size_t widest_text_column = 36;
// A cut trace keeps its start, its end, and the steps around the start of its cycle.
constexpr std::size_t steps_at_start = 20;
constexpr std::size_t steps_at_end = 50;
constexpr std::size_t steps_around_loop = 15;
constexpr std::size_t longest_uncut_trace = 120;
constexpr std::size_t most_parts_in_cut_trace = 40;

std::string place_cell(const Statement& statement) {
  const Place& place = statement.place;
  if (place.file.empty()) return "";
  return place.line == 0 ? printable(place.file) + ':'
                         : fmt::format("{}:{}:", printable(place.file), place.line);
}

std::string process_cell(const Statement& statement) {
  return statement.process.empty() ? "" : fmt::format("{}({})", printable(statement.process), statement.pid);
}

std::string message_text(const Message& message) {
  std::string fields;
  for (const std::string& field : message.fields) fields += (fields.empty() ? "" : ", ") + field;
  return printable(fmt::format(fmt::runtime(message.sent ? "sends {} to {}" : "receives {} from {}"), fields,
                               message.channel));
}

std::string assignment_text(const Variable& variable) {
  return printable(variable.name + " = " + variable.text);
}

/// The statement of the process that passes a message.
Statement part_of(const StepStory& story, const Message& message) {
  const auto part = std::ranges::find(story.parts, message.pid, &Statement::pid);
  return part != story.parts.end() ? *part : Statement();
}

/// Words in parentheses, as in "(never leaves the atomic sequence)", are a language's remark and no
/// statement.
bool is_remark(const Statement& part) {
  const std::string& text = part.text;
  return text.starts_with('(') && text.find(' ') != std::string::npos &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz ", 1) == text.size() - 1;
}

/// What a step goes by: its first label, or else its first statement.
Statement heading_of(const StepStory& story) {
  if (story.parts.empty()) return {.text = "(nothing moves)"};
  Statement heading = story.parts.front();
  const auto labelled = std::ranges::find_if(
      story.parts, [&](const Statement& part) { return !part.label.empty() && part.pid == heading.pid; });
  if (story.parts.size() == 1) {
    if (!heading.label.empty()) heading.text = heading.label + ": " + heading.text;
  } else if (labelled != story.parts.end()) {
    heading.text = labelled->label;
  } else {
    heading.text += " ...";
  }
  if (story.parts.size() > 1 && is_remark(story.parts.back())) heading.text += ' ' + story.parts.back().text;
  return heading;
}

/// A message or a line of output each.
std::vector<std::string> events_of(const StepStory& story) {
  std::vector<std::string> events;
  for (const Message& message : story.messages) {
    const bool is_partners = !story.parts.empty() && message.pid != story.parts.front().pid;
    events.push_back((is_partners ? process_cell(part_of(story, message)) + ' ' : "") +
                     message_text(message));
  }
  for (std::string_view output = story.output; !output.empty();) {
    const std::string_view line = output.substr(0, output.find('\n'));
    events.push_back("prints: " + printable(line));
    output.remove_prefix(std::min(output.size(), line.size() + 1));
  }
  return events;
}

void shorten_parts(std::vector<Statement>& parts) {
  if (parts.size() <= most_parts_in_cut_trace) return;
  constexpr std::ptrdiff_t kept = most_parts_in_cut_trace / 4;
  parts[kept] = {.text = fmt::format("... {} ...", show_count(parts.size() - 2 * kept, "more statement"))};
  parts.erase(parts.begin() + kept + 1, parts.end() - kept);
}

}  // namespace

void StepPrinter::make_room(const Statement& statement) {
  place_width_ = std::max(place_width_, place_cell(statement).size());
  process_width_ = std::max(process_width_, process_cell(statement).size());
  if (statement.text.size() <= widest_text_column) text_width_ = std::max(text_width_, statement.text.size());
}

void StepPrinter::make_room(std::size_t number, const Step& step) {
  number_width_ = std::max(number_width_, std::to_string(number).size());
  if (!filter_.shows(step)) return;
  if (show_ == Show::steps) return make_room(heading_of(step.story));
  for (const Statement& part : step.story.parts) make_room(part);
}

std::string StepPrinter::row(std::string_view number, const Statement& statement,
                             std::string_view text) const {
  return fmt::format("{:>{}}  {} {:<{}}  {}", number, number_width_,
                     console_.paint(Tone::faint, fmt::format("{:<{}}", place_cell(statement), place_width_)),
                     process_cell(statement), process_width_, text);
}

std::string StepPrinter::with_changes(const std::string& text, const Step& step) const {
  std::string changes;
  for (const Variable& variable : step.changes) {
    // In one line, the messages say enough of a channel, unless the user has asked for it.
    const bool is_told = show_ == Show::steps && filter_.variables.empty() &&
                         std::ranges::count(step.story.messages, variable.name, &Message::channel) > 0;
    if (filter_.shows_variable(variable.name) && !is_told)
      changes += (changes.empty() ? "" : ", ") + assignment_text(variable);
  }
  if (changes.empty()) return text;
  return fmt::format("{:<{}}  {}", text, text_width_, console_.paint(Tone::strong, '[' + changes + ']'));
}

std::string StepPrinter::failures_of(const StepStory& story) const {
  std::string text;
  for (const std::string* const failure : {&story.assertion, &story.error, &story.violation})
    if (!failure->empty()) text += row("", {}, "  " + console_.paint(Tone::bad, printable(*failure))) + '\n';
  return text;
}

std::string StepPrinter::step_line(std::size_t number, const Step& step) const {
  const Statement heading = heading_of(step.story);
  std::string events;
  for (const std::string& event : events_of(step.story)) events += (events.empty() ? "" : "; ") + event;
  std::string text = printable(heading.text);
  if (!events.empty()) text = fmt::format("{:<{}}  {}", text, text_width_, events);
  return row(std::to_string(number), heading, with_changes(text, step)) + '\n' + failures_of(step.story);
}

std::string StepPrinter::whole_step(std::size_t number, const Step& step) const {
  const StepStory& story = step.story;
  if (story.parts.empty()) return step_line(number, step);
  std::string text;
  for (const Statement& part : story.parts) {
    const std::string cell = printable(part.label.empty() ? part.text : part.label + ": " + part.text);
    text += row(&part == &story.parts.front() ? std::to_string(number) : "", part,
                &part == &story.parts.back() ? with_changes(cell, step) : cell) +
            '\n';
  }
  for (const std::string& event : events_of(story)) text += row("", {}, "  " + event) + '\n';
  return text + failures_of(story);
}

std::string StepPrinter::messages_of(std::size_t number, const Step& step) const {
  std::string text;
  for (const Message& message : step.story.messages)
    if (const Statement part = part_of(step.story, message); filter_.shows_process(part))
      text += row(std::to_string(number), part, message_text(message)) + '\n';
  return text;
}

void StepPrinter::print(std::size_t number, const Step& step) {
  if (!filter_.shows(step)) return void(++hidden_);
  make_room(number, step);
  console_.print(show_ == Show::steps        ? step_line(number, step)
                 : show_ == Show::statements ? whole_step(number, step)
                 : show_ == Show::messages   ? messages_of(number, step)
                                             : step.story.output);
}

void StepPrinter::interject(std::string_view text) {
  if (show_ != Show::output)
    console_.print(fmt::format("{:{}}  {}\n", "", number_width_, console_.paint(Tone::doubtful, text)));
}

void StepPrinter::print_hidden_count() {
  if (hidden_ > 0) interject(fmt::format("The filter leaves out {}.", show_count(hidden_, "step")));
}

void StepPrinter::print_values(std::string_view heading, std::vector<Variable> variables) {
  std::erase_if(variables,
                [this](const Variable& variable) { return !filter_.shows_variable(variable.name); });
  if (show_ > Show::statements || variables.empty()) return;
  std::string text = fmt::format("{}:", heading);
  std::size_t column = page_width;
  for (const Variable& variable : variables) {
    const std::string item = assignment_text(variable) + (&variable == &variables.back() ? "" : ",");
    if (column + item.size() >= page_width) {
      text += "\n ";
      column = 1;
    }
    text += ' ' + item;
    column += item.size() + 1;
  }
  console_.print(text + '\n');
}

void StepPrinter::print_positions(std::string_view heading, const std::vector<Position>& positions) {
  if (show_ > Show::statements || positions.empty()) return;
  for (const Position& position : positions) make_room(position.next);
  std::string text = fmt::format("{}:\n", heading);
  for (const Position& position : positions) {
    const std::string remark = position.may_stop ? console_.paint(Tone::faint, "  (may stop here)") : "";
    text += row("", position.next, printable(position.next.text) + remark) + '\n';
  }
  console_.print(text);
}

std::string one_line(const StepStory& story) {
  std::vector<Statement> parts = story.parts;
  shorten_parts(parts);
  std::string line;
  std::string named;
  for (const Statement& part : parts) {
    if (!line.empty()) line += "; ";
    if (const std::string process = process_cell(part);
        !process.empty() && std::exchange(named, process) != process)
      line += process + ": ";
    line += part.text;
  }
  return line;
}

void print_trace(Console& console, const Trace& trace, const TraceView& view,
                 const std::string& full_command) {
  if (!console.prints()) return;
  const Path& path = trace.path;
  const std::size_t length = path.choices.size();
  const bool may_cut = !full_command.empty() && view.filter.is_empty();
  const auto is_shown = [&](std::size_t i) {
    return !may_cut || length <= longest_uncut_trace || i < steps_at_start || i + steps_at_end >= length ||
           (path.loop && i + steps_around_loop >= *path.loop && i < *path.loop + steps_around_loop);
  };

  Narrator narrator(*trace.model, path.initial);
  StepPrinter printer(console, view);
  // Steps wait in batches, so that their columns line up without all being held at once.
  constexpr std::size_t batch_size = 1000;
  std::vector<std::pair<std::size_t, Step>> batch;
  std::size_t printed = 0;
  const auto print_batch = [&] {
    for (const auto& [i, step] : batch) {
      if (i > printed)
        printer.interject(
            fmt::format("... {}; to see all: {}", show_count(i - printed, "more step"), full_command));
      if (path.loop == i) printer.interject("The cycle starts here: the steps below repeat for ever.");
      printer.print(i + 1, step);
      printed = i + 1;
    }
    batch.clear();
  };
  for (std::size_t i = 0; i < length && console.prints(); ++i) {
    if (!is_shown(i)) {
      narrator.walker().take(path.choices[i]);
      continue;
    }
    Step& step = batch.emplace_back(i, narrator.tell(path.choices[i])).second;
    if (may_cut && view.show == Show::statements) shorten_parts(step.story.parts);
    printer.make_room(i + 1, step);
    if (batch.size() == batch_size) print_batch();
  }
  print_batch();
  printer.print_hidden_count();

  if (length == 0 && !path.loop) printer.interject("No step is needed: it happens at the start.");
  if (path.loop == length) printer.interject("The run ends here, and its last state repeats for ever.");
  printer.print_values("Final values", narrator.variables());
  if (narrator.walker().expansion() == Expansion::deadlock || path.loop)
    printer.print_positions(path.loop ? "Where each process is" : "Where each process waits",
                            narrator.positions());
}

}  // namespace trawl
