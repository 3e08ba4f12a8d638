#include "cli/monitor_language.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/monitor/model_monitor.hpp"

namespace trawl::cli {
namespace {

class ModelMonitoring : public MonitorLanguage {
 public:
  std::string name() const override { return {}; }
  std::string extension() const override { return {}; }
  void choose(const std::string& language) override { model_.language = &language_named(language); }

  void declare(Arguments& arguments, RunOptions& /*run*/) override {
    arguments.texts("--observe", "WHAT", observe_.observe,
                    "What the log records: print[=REGEX] (the default), chan=GLOB or change=VAR");
    arguments.number("--max-closure", observe_.max_closure, "Give up past so many states after one line", 1,
                     UINT32_MAX / 2);
    arguments.texts("-D", "NAME[=VALUE]", model_.read.defines, "Define a macro");
    arguments.texts("-I", "DIR", model_.read.include_folders, "Look for included files here too");
    arguments.flag("--allow-c", model_.read.allow_c, "Run the model's embedded C code");
  }

  int run(Session& session, const MonitorOptions& options) override {
    model_.read.paths = options.rules;
    return monitor_model(session, options, model_, observe_);
  }

 private:
  ModelOptions model_;
  suite::ObserveOptions observe_;
};

}  // namespace

std::unique_ptr<MonitorLanguage> model_monitoring() { return std::make_unique<ModelMonitoring>(); }

}  // namespace trawl::cli
