#include "jobs/conform/conform.hpp"

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "cli/testing_options.hpp"

namespace trawl::cli {
namespace {

class ConformCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"conform",
            "Decide whether one model conforms to another",
            {"trawl conform broker.aut mqtt.aut",
             "trawl conform agent.uio shop.uio --relation ioco_u --depth 20"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments.text("IMPL", "FILE", options_.implementation, "The implementation's model").required();
    arguments.text("SPEC", "FILE", options_.specification, "The specification").required();
    declare_relation(arguments, options_.relation, options_.compare);
    declare_optional_number(arguments, "--depth", options_.depth, "Only traces of at most N labels");
    arguments.flag("--no-complete", options_.no_complete, "Refuse an implementation that lacks an input");
    declare_events(arguments, options_.observe);
    declare_error_tolerance(arguments, options_.observe);
    declare_reading(arguments, options_.reading);
    declare_prepared(arguments, options_.reading);
    declare_resources(arguments, run);
    declare_verdict_output(arguments, run);
  }

  int run(Session& session) override { return run_conform(session, options_); }

  bool prepare(Session& session) override {
    for (const std::string& path : {options_.implementation, options_.specification})
      static_cast<void>(load_model(session, options_.reading_of(path)));
    return true;
  }

 private:
  ConformOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> conform_command() { return std::make_unique<ConformCommand>(); }

}  // namespace trawl::cli
