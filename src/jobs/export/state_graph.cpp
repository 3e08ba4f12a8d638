#include "jobs/export/state_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/markup.hpp"
#include "engine/passes/numbered_graph.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/search_run.hpp"
#include "report/steps.hpp"

namespace trawl {
namespace {

/// The format has no escapes.
std::string aut_label(std::string_view text) {
  std::string label = printable(text);
  std::ranges::replace(label, '"', '\'');
  return label;
}

/// For within quotes.
std::string dot_label(std::string_view text) {
  const std::string label = dot_text(printable(text));
  return label.substr(1, label.size() - 2);
}

/// Writes each state of a complete search with its edges. The file numbers states in the order in which they
/// are first named. One rank holds them all, so a node is its own slot.
class GraphWriter {
 public:
  /// It and write() throw CutShort, and then no file is written.
  GraphWriter(Session& session, const ExportOptions& options, const engine::LabelledModel& model,
              engine::StateSpace& space, const engine::SearchResult& found, bool has_labels)
      : session_(session),
        options_(options),
        space_(space),
        has_labels_(has_labels),
        describer_(model.describer()),
        work_(session.exchange(), {.threads = space.threads(),
                                   .memory = space.budget().left() + 1,
                                   .memory_covers_process = false,
                                   .deadline = session.deadline(),
                                   .interrupt = &interrupt_flag()}),
        numbering_(engine::number_states(work_, space)),
        graph_(engine::record_graph(work_, space, model, numbering_, found.transitions)),
        ids_(work_.array<engine::StateId>(space.size())),
        positions_(work_.array<std::uint64_t>(space.size())),
        queue_(work_.array<engine::NodeNumber>(space.size())) {
    for (engine::StateId id = 0; id < space.size(); ++id) ids_[numbering_.numbers[id]] = id;
    if (options.output != "-") file_.emplace(options.output);
  }

  void write() {
    write_start();
    for (std::uint64_t next = 0; next < queued_; ++next) {
      write_state(first_number_ + next, queue_[next]);
      if (text_.size() < 1 << 16) continue;
      flush();
      work_.check();
    }
    if (is_dot_) text_ += "}\n";
    flush();
    if (file_) file_->commit();
    if (file_ && !is_dot_) keep_receipt(options_.output);
  }

 private:
  void write_start() {
    space_.stepper(0).initial_states(successors_);
    const auto starts =
        static_cast<std::uint64_t>(std::ranges::count_if(successors_.edges(), &Edge::has_target));
    // Both formats have one initial state, so a state of our own leads to several.
    first_number_ = starts == 1 ? 0 : 1;
    text_ = !is_dot_ ? fmt::format("des (0, {}, {})\n", graph_.edges + first_number_ * starts,
                                   graph_.nodes() + first_number_)
                     : "digraph states {\n  node [shape=box, style=rounded];\n  0 [penwidth=2];\n";
    for (const Edge& edge : successors_.edges()) {
      if (!edge.has_target()) continue;
      const std::uint64_t target =
          number_of(numbering_.numbers[space_.find(successors_.target(edge)).value()]);
      if (starts > 1) write_edge(0, "tau", target, false);
    }
  }

  void write_state(std::uint64_t number, engine::NodeNumber node) {
    State state = space_.state(ids_[node]);
    state.reserve(state.size() + Successors::slack);
    successors_.clear();
    const Expansion expansion = space_.stepper(0).expand(state, successors_);
    if (is_dot_) {
      std::string label = std::to_string(number);
      for (const Variable& variable : describer_->variables(state))
        label += "\\n" + dot_label(variable.name + " = " + variable.text);
      const char* const style = expansion == Expansion::deadlock     ? ", color=red"
                                : expansion == Expansion::proper_end ? ", peripheries=2"
                                                                     : "";
      text_ += fmt::format("  {} [label=\"{}\"{}];\n", number, label, style);
    }
    for (const engine::Arc arc : graph_.out[node])
      write_edge(number, label_of(state, arc), number_of(arc.other),
                 (successors_.edges()[arc.choice].flags & edge_flag::assertion) != 0);
  }

  void write_edge(std::uint64_t source, std::string_view label, std::uint64_t target, bool fails) {
    text_ += !is_dot_ ? fmt::format("({}, \"{}\", {})\n", source, aut_label(label), target)
                      : fmt::format("  {} -> {} [label=\"{}\"{}];\n", source, target, dot_label(label),
                                    fails ? ", color=red" : "");
  }

  std::string label_of(StateView source, const engine::Arc& arc) {
    std::string label;
    for (const std::string& event : graph_.words[arc.word])
      label.append(label.empty() ? "" : "; ").append(event);
    if (!has_labels_) label = one_line(describer_->step(source, arc.choice));
    return label.empty() ? "tau" : label;
  }

  std::uint64_t number_of(engine::NodeNumber node) {
    std::uint64_t& position = positions_[node];
    if (position == 0) {
      queue_[queued_] = node;
      position = ++queued_;
    }
    return first_number_ + position - 1;
  }

  void flush() {
    if (file_)
      file_->append(text_);
    else
      session_.console().print_data(text_);
    text_.clear();
  }

  Session& session_;
  const ExportOptions& options_;
  bool is_dot_ = options_.format == "dot";
  engine::StateSpace& space_;
  bool has_labels_;  ///< of its own, so that an edge without one is silent
  std::unique_ptr<Describer> describer_;
  engine::Workspace work_;  ///< with the memory that the states leave
  engine::Numbering numbering_;
  engine::NumberedGraph graph_;
  engine::SideArray<engine::StateId> ids_;      ///< by node
  engine::SideArray<std::uint64_t> positions_;  ///< by node: in the queue, from 1
  engine::SideArray<engine::NodeNumber> queue_;
  std::uint64_t queued_ = 0;
  std::uint64_t first_number_ = 0;
  Successors successors_;
  std::string text_;
  std::optional<FileWriter> file_;
};

}  // namespace

int export_state_graph(Session& session, const ExportOptions& options) {
  const LoadedModel loaded = load_model(session, options.model);
  const engine::LabelledModel model(loaded.specification->build({.native = wants_native_code(session)}));
  SearchRun run(session, model, "export");
  run.options().scout = false;
  run.options().reactions.values.fill(engine::Reaction::ignore);
  // The states stay in memory while they are written.
  const Watchdog::Exemption heeds_limits;
  engine::StateSpace space(model, session.exchange(), run.options());
  engine::SearchResult found = space.explore();
  session.result().searches.push_back(run.finish(found));

  const bool has_labels = loaded.language->has_labels;
  try {
    if (found.complete) GraphWriter(session, options, model, space, found, has_labels).write();
  } catch (const engine::CutShort& cut) {
    found.stop = cut.stop;
  }
  if (found.complete && found.stop == engine::Stop::none) {
    if (options.output != "-")
      session.console().print(fmt::format("Wrote {} and {} to {}\n", show_count(found.states, "state"),
                                          show_count(found.transitions, "transition"),
                                          printable(options.output)));
    return exit_code::holds;
  }
  found.complete = false;
  PropertyResult graph{.kind = "export", .name = "graph"};
  conclude(graph, found, session);
  session.console().complain(render({.message = "the graph is not complete: " + graph.reason,
                                     .hint = graph.advice.empty() ? "" : graph.advice[0]},
                                    "error"));
  session.result().properties.push_back(std::move(graph));
  return exit_code::unknown;
}

}  // namespace trawl
