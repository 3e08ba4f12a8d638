#pragma once

#include <cstdint>
#include <string>

#include "model/replay.hpp"
#include "report/console.hpp"
#include "report/step_filter.hpp"

namespace trawl {

/// What is shown of a run: a line for each step, one for each statement, the raw text that it prints, or the
/// messages that it passes.
enum class Show : std::uint8_t { steps, statements, output, messages };

struct TraceView {
  Show show = Show::steps;
  StepFilter filter;
};

/// Writes the steps of one run, in columns that widen as needed.
class StepPrinter {
 public:
  StepPrinter(Console& console, const TraceView& view)
      : console_(console), show_(view.show), filter_(view.filter) {}

  /// Widens the columns for a step that is still to come.
  void make_room(std::size_t number, const Step& step);
  void make_room(const Statement& statement);
  void print(std::size_t number, const Step& step);
  /// A line among the steps that is none of them. It is left out of raw output.
  void interject(std::string_view text);
  /// Says how many steps the filter has hidden, if any.
  void print_hidden_count();
  void print_values(std::string_view heading, std::vector<Variable> variables);
  void print_positions(std::string_view heading, const std::vector<Position>& positions);

 private:
  [[nodiscard]] std::string row(std::string_view number, const Statement& statement,
                                std::string_view text) const;
  [[nodiscard]] std::string with_changes(const std::string& text, const Step& step) const;
  [[nodiscard]] std::string failures_of(const StepStory& story) const;
  [[nodiscard]] std::string step_line(std::size_t number, const Step& step) const;
  [[nodiscard]] std::string whole_step(std::size_t number, const Step& step) const;
  [[nodiscard]] std::string messages_of(std::size_t number, const Step& step) const;

  Console& console_;
  Show show_;
  StepFilter filter_;
  std::size_t hidden_ = 0;
  std::size_t number_width_ = 4;
  std::size_t place_width_ = 0;
  std::size_t process_width_ = 0;
  std::size_t text_width_ = 0;
};

/// A step's statements, each process named once: "user(0): x = 1; c!x; server(1): c?y".
[[nodiscard]] std::string one_line(const StepStory& story);

/// The steps of a trace, where its cycle starts, and its last state. With a `full_command`, which shows all
/// of it, a long trace is cut in the middle.
void print_trace(Console& console, const Trace& trace, const TraceView& view,
                 const std::string& full_command = {});

}  // namespace trawl
