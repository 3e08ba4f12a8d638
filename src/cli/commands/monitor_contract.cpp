#include "cli/monitor_language.hpp"
#include "toolkits/contract/contract_monitor.hpp"

namespace trawl::cli {
namespace {

class ContractMonitoring : public MonitorLanguage {
 public:
  std::string name() const override { return "erop"; }
  std::string extension() const override { return ".erop"; }
  void declare(Arguments& arguments, RunOptions& /*run*/) override {
    arguments.number("--remember", remembered_ends_, "Know only the last N instances that ended", 1);
  }
  int run(Session& session, const MonitorOptions& options) override {
    return monitor_contract(session, options, remembered_ends_);
  }

 private:
  std::uint64_t remembered_ends_ = default_remembered_ends;
};

}  // namespace

std::unique_ptr<MonitorLanguage> contract_monitoring() { return std::make_unique<ContractMonitoring>(); }

}  // namespace trawl::cli
