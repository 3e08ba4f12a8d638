#include "cli/subcommand.hpp"

namespace trawl::cli {

// Each is defined in its file under commands/.
std::unique_ptr<Subcommand> check_command();
std::unique_ptr<Subcommand> replay_command();
std::unique_ptr<Subcommand> simulate_command();
std::unique_ptr<Subcommand> testgen_command();
std::unique_ptr<Subcommand> test_command();
std::unique_ptr<Subcommand> mock_command();
std::unique_ptr<Subcommand> conform_command();
std::unique_ptr<Subcommand> audit_command();
std::unique_ptr<Subcommand> monitor_command();
std::unique_ptr<Subcommand> validate_command();
std::unique_ptr<Subcommand> export_command();
std::unique_ptr<Subcommand> sweep_command();
std::unique_ptr<Subcommand> submit_command();
std::unique_ptr<Subcommand> status_command();
std::unique_ptr<Subcommand> spin_command();
std::unique_ptr<Subcommand> lsp_command();

std::vector<std::unique_ptr<Subcommand>> all_subcommands() {
  std::vector<std::unique_ptr<Subcommand>> all;
  all.push_back(check_command());
  all.push_back(replay_command());
  all.push_back(simulate_command());
  all.push_back(audit_command());
  all.push_back(testgen_command());
  all.push_back(test_command());
  all.push_back(mock_command());
  all.push_back(conform_command());
  all.push_back(monitor_command());
  all.push_back(validate_command());
  all.push_back(export_command());
  all.push_back(sweep_command());
  all.push_back(submit_command());
  all.push_back(status_command());
  all.push_back(spin_command());
  all.push_back(lsp_command());
  return all;
}

}  // namespace trawl::cli
