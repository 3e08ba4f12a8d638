#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "jobs/export/state_graph.hpp"

namespace trawl::cli {
namespace {

class ExportCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"export",
            "Write a model's state graph for other tools",
            {"trawl export model.pml --to aut -o model.aut",
             "trawl export model.pml --to dot | dot -Tsvg >model.svg"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    declare_model_path(arguments, options_.model, Files::several);
    arguments
        .choice("--to", options_.format, {{"aut", GraphFormat::aut}, {"dot", GraphFormat::dot}},
                "Aldebaran or Graphviz")
        .required();
    arguments.text("-o,--output", "FILE", options_.output, "By default, standard output");
    declare_reading(arguments, options_.model);
    declare_resources(arguments, run);
    declare_output(arguments, run);
  }

  int run(Session& session) override { return export_state_graph(session, options_); }
  bool uses_ranks() const override { return false; }

 private:
  ExportOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace trawl::cli
