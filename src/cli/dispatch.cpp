#include <fmt/core.h>

#include <cstdio>

#include "base/process.hpp"
#include "cli/file_arguments.hpp"
#include "cli/invocation.hpp"
#include "jobs/common/fatal_warnings.hpp"
#include "jobs/common/own_model.hpp"
#include "jobs/common/result_files.hpp"
#include "jobs/common/watchdog.hpp"

namespace trawl::cli {
namespace {

std::string overview() {
  std::string text = fmt::format(
      "trawl explores every state of a concurrent model, on all cores and on clusters.\n\n"
      "Usage: {} COMMAND [OPTIONS] ...\n\nCommands:\n",
      program_name());
  for (const auto& subcommand : all_subcommands())
    text += fmt::format("  {:<10}{}\n", subcommand->usage().command, subcommand->usage().summary);
  return text + fmt::format("\nExample:\n  {}\n\n`{} COMMAND --help` lists a command's options.\n",
                            shell_quoted(command_on_model("check", "model.pml")), program_name());
}

/// A script that reads the result file must never find an older run's verdict there.
int report_error(Session& session, const InputError& error, int code) {
  for (const Diagnostic& warning : error.warnings()) session.warn(warning);
  const std::vector<Diagnostic>& errors = error.errors();
  for (const Diagnostic& each : errors) session.console().complain(render(each, "error"));
  Result& result = session.result();
  result = {.command = result.command,
            .model = result.model,
            .ranks = result.ranks,
            .warnings = result.warnings,
            .error = errors.front(),
            .further_errors = {errors.begin() + 1, errors.end()},
            .error_code = code,
            .page_data = result.page_data};
  try {
    write_result_files(session);
  } catch (const std::exception&) {
    // The first error is the one to report, and it may well be this one.
  }
  return code;
}

int run_guarded(Session& session, const std::function<int()>& work) {
  std::string failure;
  try {
    return work();
  } catch (const InputError& error) {
    return report_error(session, error, exit_code::bad_input);
  } catch (const SharedFailure& error) {
    return report_error(session, InputError(error.what()), exit_code::failure);
  } catch (const std::bad_alloc&) {
    failure = "the system refused more memory; a lower --memory ends a search in good order";
  } catch (const std::exception& error) {
    failure = error.what();
  }
  engine::Exchange& exchange = session.exchange();
  if (exchange.size() > 1) {
    fmt::print(stderr, "trawl: error on rank {}: {}\n", exchange.rank(), failure);
    exchange.abort(exit_code::failure);
  }
  return report_error(session, InputError(failure), exit_code::failure);
}

void claim_files_on_root(Session& session, const Invocation& invocation) {
  session.on_root([&] { return claim_files(invocation.arguments), ""; });
}

int run_within_limits(Session& session, const Invocation& invocation) {
  Subcommand& subcommand = *invocation.subcommand;
  std::optional<Watchdog> watchdog;
  if (invocation.arguments.has("--memory") && subcommand.limits() != Subcommand::Limits::each_part)
    watchdog.emplace(session, Watchdog::Settings{
                                  .has_checkpoint = invocation.arguments.value_of("--checkpoint").has_value(),
                                  .prints_verdicts = subcommand.limits() == Subcommand::Limits::whole_run,
                                  .watches_signals = invocation.arguments.has("--time"),
                                  .claim_files = [&invocation] { claim_files(invocation.arguments); }});
  return subcommand.run(session);
}

/// For the report, which shows the command and derives from it those that repeat single results.
Json command_json(const Invocation& invocation) {
  Json::Array options;
  for (const auto& [option, value] : invocation.arguments.given())
    options.emplace_back(Json::Object{{"name", option->long_name()},
                                      {"value", option->value_name.empty() ? Json() : Json(value)},
                                      {"is_output", option->output.has_value()}});
  return Json::Object{
      {"program", program_name()}, {"words", invocation.typed}, {"options", std::move(options)}};
}

int run_subcommand(const Invocation& invocation, engine::Exchange& exchange) {
  if (!invocation.subcommand->uses_ranks() && exchange.size() > 1) {
    const int code = exchange.rank() == 0 ? run_subcommand(invocation, *engine::single_rank()) : 0;
    return static_cast<int>(exchange.reduce(static_cast<std::uint64_t>(code), engine::Reduce::greatest));
  }
  Session session(invocation.subcommand->usage().command, invocation.options, exchange);
  session.result().page_data.emplace_back("command", command_json(invocation));
  return run_guarded(session, [&] {
    claim_files_on_root(session, invocation);
    const int code = run_within_limits(session, invocation);
    // A job that tolerates unreadable files may have passed over a refusal.
    claim_files_on_root(session, invocation);
    // A violation, or work that is to be resumed, keeps its exit code.
    if (code == exit_code::holds || code == exit_code::unknown) refuse_fatal_warnings(session);
    write_result_files(session);
    return code;
  });
}

}  // namespace

int dispatch(std::vector<std::string> words, engine::Exchange& exchange) {
  Console console({.silent = exchange.rank() != 0});
  if (words.empty()) {
    console.complain(overview());
    return exit_code::bad_input;
  }
  if (words[0] == "help" && words.size() > 1) words[0] = std::exchange(words[1], "--help");
  const std::string name = words[0];
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    console.print(name == "--version" ? "trawl " TRAWL_VERSION "\n" : overview());
    return 0;
  }

  if (name == "--man-page") {
    console.print(man_page());
    return 0;
  }

  Invocation invocation;
  try {
    if (const std::optional<std::string> help = invocation.parse(words)) {
      console.print(*help);
      return 0;
    }
  } catch (const InputError& error) {
    Session session(name, invocation.options, exchange);
    try {
      claim_files_on_root(session, invocation);
    } catch (const InputError&) {
      // A file that is refused is left alone. The error in the command line comes first.
    }
    return report_error(session, error, exit_code::bad_input);
  }
  return run_subcommand(invocation, exchange);
}

}  // namespace trawl::cli
