#include "cli/ranks.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/diagnostic.hpp"
#include "base/process.hpp"
#include "cli/subcommand.hpp"
#include "engine/net/launch.hpp"
#include "jobs/common/stored.hpp"
#include "jobs/sweep/sweep.hpp"

namespace trawl::cli {
namespace {

bool asks_for_text(const std::vector<std::string>& words) {
  if (words.empty()) return false;
  const auto own_end = std::ranges::find(words, "--");
  return words[0] == "help" || words[0] == "--version" || words[0] == "--man-page" ||
         std::any_of(words.begin(), own_end,
                     [](const std::string& word) { return word == "--help" || word == "-h"; });
}

bool command_uses_ranks(const std::vector<std::string>& words) {
  return !words.empty() && std::ranges::any_of(all_subcommands(), [&](const auto& subcommand) {
    return subcommand->usage().command == words[0] && subcommand->uses_ranks();
  });
}

/// Ranks of one search may differ in what their machines offer.
std::string without_resources(const std::vector<std::string>& words) {
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    if (name != "--memory" && name != "--threads")
      kept.push_back(words[i]);
    else if (name == words[i])
      ++i;
  }
  return shell_quoted(kept);
}

/// Collective. Only rank 0 reads files, so tasks that were meant to read others would get its verdict.
bool have_different_commands(engine::Exchange& exchange, const std::vector<std::string>& words) {
  std::error_code ignored;
  const std::string command = without_resources(words);
  const std::string folder = std::filesystem::current_path(ignored);
  std::string first_command = command;
  std::string first_folder = folder;
  exchange.broadcast_text(first_command, 0);
  exchange.broadcast_text(first_folder, 0);
  // A host that lacks the working folder starts its rank in another, where the command names nothing.
  const auto names_own_file = [&](const std::string& word) {
    return !word.starts_with('/') && std::filesystem::is_regular_file(word, ignored);
  };
  return exchange.any(command != first_command ||
                      (folder != first_folder && std::ranges::any_of(words, names_own_file)));
}

void warn_of_running_alone(const std::string& why) {
  const Diagnostic warning{.message = "each task runs its command alone, since " + why,
                           .hint = "if that is meant, set TRAWL_ALONE=1"};
  std::fputs(render(warning, "warning").c_str(), stderr);
}

}  // namespace

Ranks::Ranks(const std::vector<std::string>& words) {
  const std::optional<engine::Launch> launch = engine::Launch::of_this_process();
  if (!launch || launch->is_interactive) return;
  if (environment_value("TRAWL_ALONE") == "1" || !environment_value(sweep_run_variable).empty()) return;
  if (asks_for_text(words)) {
    is_idle_ = launch->rank != 0 && !launch->is_inherited;
    return;
  }
  if (command_uses_ranks(words) ? launch->is_inherited && !launch->has_pmi
                                : launch->is_inherited || !launch->has_pmi)
    return;
  if (launch->is_inherited && !engine::take_turn_at_mpi()) {
    if (launch->rank == 0 && launch->tasks > 1) warn_of_running_alone("a task can start MPI only once");
    return;
  }
  joined_ = engine::join_ranks();
  is_farm_ = have_different_commands(*joined_, words);
  if (is_farm_ && joined_->rank() == 0) warn_of_running_alone("their command lines or folders differ");
}

}  // namespace trawl::cli
