#include "cli/subcommand.hpp"

namespace trawl::cli {

// Each is defined in its file under commands/.
std::unique_ptr<Subcommand> check_command();
std::unique_ptr<Subcommand> replay_command();

std::vector<std::unique_ptr<Subcommand>> all_subcommands() {
  std::vector<std::unique_ptr<Subcommand>> all;
  all.push_back(check_command());
  all.push_back(replay_command());
  return all;
}

}  // namespace trawl::cli
