#include "jobs/submit/status.hpp"

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"

namespace trawl::cli {
namespace {

class StatusCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"status", "Show how far a job or a checkpoint has come", {"trawl status trawl-job-1"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments.text("DIR", "DIR", folder_, "A job's folder, or one that --checkpoint named").required();
    declare_output(arguments, run);
  }

  int run(Session& session) override {
    show_status(session, folder_);
    return 0;
  }

  bool uses_ranks() const override { return false; }

 private:
  std::string folder_;
};

}  // namespace

std::unique_ptr<Subcommand> status_command() { return std::make_unique<StatusCommand>(); }

}  // namespace trawl::cli
