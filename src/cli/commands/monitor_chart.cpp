#include "cli/monitor_language.hpp"
#include "cli/shared_options.hpp"
#include "cli/testing_options.hpp"
#include "toolkits/msc/chart_monitor.hpp"

namespace trawl::cli {
namespace {

class ChartMonitoring : public MonitorLanguage {
 public:
  std::string name() const override { return "msc"; }
  std::string extension() const override { return ".msc"; }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments.choice("--clock", options_.wall_clock, {{"log", false}, {"wall", true}},
                     "wall stamps lines as they arrive");
    arguments.custom("--reorder", "DURATION", "Sort lines that are out of order by at most this much",
                     [this](const std::string& text) {
                       if (!(options_.reorder = msc::read_duration(text)))
                         throw InputError("'" + text + "' is no duration such as 2s or 500ms");
                     });
    arguments.choice("--at-end", options_.expire_at_end, {{"pending", false}, {"expire", true}},
                     "What becomes of running timers");
    arguments.number("--history", options_.history, "The events shown with a failure (default 16)", 0,
                     1'000'000);
    arguments.text("--scenarios", "FILE", options_.scenario_file, "Write the first 100 failures as scenarios")
        .writes(OutputKind::scenarios);
    declare_optional_number(arguments, "--max-instances", options_.max_instances,
                            "Stop if more are live at once", 1);
    declare_threads(arguments, run);
  }

  int run(Session& session, const MonitorOptions& common) override {
    if (options_.wall_clock && options_.reorder)
      throw InputError("--reorder sorts by the log's times, which --clock wall does not read");
    return msc::monitor_charts(session, common, options_);
  }

 private:
  msc::ChartMonitorOptions options_;
};

}  // namespace

std::unique_ptr<MonitorLanguage> chart_monitoring() { return std::make_unique<ChartMonitoring>(); }

}  // namespace trawl::cli
