#pragma once

#include "cli/arguments.hpp"
#include "jobs/check/options.hpp"
#include "report/steps.hpp"

// Options that several commands have, under the same names.

namespace trawl::cli {

/// -D, -I, --language and --allow-c. The command declares its own positional arguments.
void declare_reading(Arguments& arguments, ModelOptions& model);
/// --prepared, for a command with Subcommand::prepare().
void declare_prepared(Arguments& arguments, ModelOptions& model);
/// The positional argument MODEL.
enum class Files : bool { one, several };
void declare_model_path(Arguments& arguments, ModelOptions& model, Files files = Files::one);
void declare_threads(Arguments& arguments, RunOptions& run);
/// A command with this option has a Watchdog.
void declare_memory(Arguments& arguments, RunOptions& run);
/// --threads, --memory, --time, --max-states and --backend.
void declare_resources(Arguments& arguments, RunOptions& run);
/// --checkpoint and --checkpoint-every.
void declare_checkpoint(Arguments& arguments, std::string& folder, std::optional<Seconds>& period);
/// --json and --quiet.
void declare_output(Arguments& arguments, RunOptions& run);
/// Those, --junit and --report.
void declare_verdict_output(Arguments& arguments, RunOptions& run);
void declare_quiet(Arguments& arguments, RunOptions& run);
void declare_trace_view(Arguments& arguments, TraceView& view);
void declare_trail(Arguments& arguments, std::string& path);
/// `--ltl`, `--invariant` and `--reach`.
void declare_questions(Arguments& arguments, Selection& selection);
/// All that `check` takes, but for output.
void declare_check(Arguments& arguments, CheckOptions& check, RunOptions& run);

}  // namespace trawl::cli
