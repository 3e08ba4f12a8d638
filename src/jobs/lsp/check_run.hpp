#pragma once

#include <atomic>
#include <thread>

#include "base/process.hpp"
#include "base/units.hpp"
#include "jobs/lsp/mirror.hpp"
#include "jobs/lsp/notes.hpp"

namespace trawl::lsp {

/// Opening a file starts the preprocessor, which a runaway macro would let take all memory. Not while a
/// CheckRun exists.
void limit_preprocessor();

/// The files that a verdict is about.
struct CheckedText {
  std::vector<Sources::File> files;
  /// Whether the editor, or else the disk, still has these texts.
  [[nodiscard]] bool is_current() const;
};

struct CheckAnswer {
  Json result;          ///< the verdicts, without their traces
  std::string summary;  ///< one line for people
  Notes notes;
};

/// `trawl check` on a copy of the editor's text, in a process of its own, so that the server goes on
/// answering. It is never given `--allow-c`. Destroying this ends the process.
class CheckRun {
 public:
  /// `on_end` is called on another thread.
  CheckRun(TextIndex index, const ReadOptions& options, Seconds time, std::function<void()> on_end);

  [[nodiscard]] const std::string& model() const { return index_.files.name(0); }
  [[nodiscard]] const CheckedText& text() const { return text_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// Once it has ended. Throws a Refusal if there is no verdict.
  [[nodiscard]] CheckAnswer answer(const Workspace& workspace) const;

 private:
  [[nodiscard]] Diagnostic at_line(const Json& statement, std::string message) const;
  [[nodiscard]] Diagnostic at_property(const std::string& name, std::string message) const;
  void add_violation(const Workspace& workspace, const Json& property, Notes& notes) const;

  TextIndex index_;
  CheckedText text_;
  Mirror mirror_;
  Command command_;
  CommandResult ended_;
  /// Set after `ended_` is written. Both sides use the default order, which makes that write visible.
  std::atomic<bool> has_ended_ = false;
  /// The limit on the preprocessor is for all child processes, and a search sets its own.
  struct UnlimitedMemory {
    UnlimitedMemory();
    ~UnlimitedMemory() { limit_preprocessor(); }
  } unlimited_memory_;
  std::jthread thread_;  // last, so that it ends before what it uses
};

}  // namespace trawl::lsp
