#include <fmt/core.h>

#include <algorithm>

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/export/state_graph.hpp"

namespace trawl::cli {
namespace {

struct ExportOffer {
  const Exporter* exporter;
  const Language* language;  ///< null for the state graph, which every model has
};

std::vector<ExportOffer> export_offers() {
  static const Exporter aut{"aut", OutputKind::aut, export_state_graph};
  static const Exporter dot{"dot", OutputKind::dot, export_state_graph};
  std::vector<ExportOffer> all{{&aut, nullptr}, {&dot, nullptr}};
  for (const Toolkit& toolkit : toolkits())
    for (const Exporter* const exporter : toolkit.exporters) all.push_back({exporter, toolkit.language});
  return all;
}

/// The group of options that only a search has use for.
constexpr std::string_view search_options = "Resources";

class ExportCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"export",
            "Write a model's state graph, or a translation or drawing of it",
            {"trawl export model.pml --to aut -o model.aut",
             "trawl export model.pml --to dot | dot -Tsvg >model.svg"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments_ = &arguments;
    declare_model_path(arguments, options_.model, Files::several);
    std::vector<std::string> formats;
    for (const auto& [exporter, language] : export_offers())
      if (std::ranges::count(formats, exporter->format) == 0) formats.push_back(exporter->format);
    arguments
        .one_of("--to", formats, "The format; aut and dot give a model's state graph",
                [this, formats](std::size_t index) { options_.format = formats[index]; })
        .required();
    // What it writes depends on --to and on the model, so it is claimed later.
    arguments.text("-o,--output", "OUT", options_.output,
                   "By default, standard output; for code, also a folder");
    arguments.text("--name", "NAME", options_.name,
                   "The assertion or scenario, if the file has several; or the task");
    arguments.text("--tests", "FILE", options_.tests, "For cpp and java: unit tests from these scenarios");
    arguments.text("--package", "NAME", options_.package, "For java: the package");
    declare_reading(arguments, options_.model);
    declare_resources(arguments, run);
    declare_output(arguments, run);
  }

  int run(Session& session) override {
    session.result().model = options_.model.read.paths.front();
    const ExportOffer offer = choose();
    const Exporter& exporter = *offer.exporter;
    options_.exporter = &exporter;
    for (const auto& [option, value] : arguments_->given())
      if (offer.language != nullptr && option->group == search_options && option->variable.empty())
        throw InputError(fmt::format("{} is for state graphs, and --to {} searches nothing",
                                     option->long_name(), exporter.format));
    if (options_.output == "-" && session.options().json == "-")
      throw InputError("the export and --json cannot both go to standard output", "name a file with -o");
    if (!options_.name.empty() && !exporter.takes_name)
      throw InputError("--name is for assertions, scenarios and tasks");
    if ((!options_.tests.empty() || !options_.package.empty()) && options_.format != "cpp" &&
        options_.format != "java")
      throw InputError("--tests and --package go with --to cpp or java");
    claim_export(options_);
    return exporter.run(session, options_);
  }

  bool uses_ranks() const override { return false; }
  Limits limits() const override { return Limits::whole_run_with_data; }

 private:
  /// A language's own use of a format goes before the state graph.
  ExportOffer choose() const {
    const ModelOptions& model = options_.model;
    const Language& language =
        model.language != nullptr ? *model.language : language_of(model.read.paths.front());
    std::vector<ExportOffer> offers = export_offers();
    std::erase_if(offers,
                  [&](const ExportOffer& offer) { return offer.exporter->format != options_.format; });
    for (const Language* const wanted : std::initializer_list<const Language*>{&language, nullptr})
      if (const auto found = std::ranges::find(offers, wanted, &ExportOffer::language); found != offers.end())
        return *found;
    throw InputError(fmt::format("--to {} takes the language {}, and this file's is {}", options_.format,
                                 offers.at(0).language->name, language.name));
  }

  ExportOptions options_;
  const Arguments* arguments_ = nullptr;
};

}  // namespace

std::unique_ptr<Subcommand> export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace trawl::cli
