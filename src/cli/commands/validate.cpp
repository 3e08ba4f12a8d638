#include "toolkits/msc/validate.hpp"

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"

namespace trawl::cli {
namespace {

class ValidateCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {
        "validate", "Run the scenarios of an assertion", {"trawl validate travel.scn --junit scenarios.xml"}};
  }
  void declare(Arguments& arguments, RunOptions& run) override {
    arguments.texts("FILE", "FILE", paths_, "Scenario files").required();
    declare_memory(arguments, run);
    declare_verdict_output(arguments, run);
  }
  int run(Session& session) override { return msc::run_validate(session, paths_); }
  bool uses_ranks() const override { return false; }

 private:
  std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Subcommand> validate_command() { return std::make_unique<ValidateCommand>(); }

}  // namespace trawl::cli
