#include "cli/subcommand.hpp"
#include "jobs/lsp/server.hpp"

namespace trawl::cli {
namespace {

class LspCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"lsp",
            "Serve an editor, as a language server on standard input and output",
            {"trawl lsp -DN=3 -I include"}};
  }

  void declare(Arguments& arguments, RunOptions& /*run*/) override {
    arguments.texts("-D", "NAME[=VALUE]", options_.read.defines, "Define a macro");
    arguments.texts("-I", "DIR", options_.read.include_folders, "Look for included files here too");
    arguments.duration("--time", time_, "Limit for each check that the editor asks for (default 1m)");
    arguments.custom("--stdio", "", "Accepted for editors that pass it", [](const std::string&) {});
  }

  int run(Session& /*session*/) override {
    options_.check_time = time_.value_or(options_.check_time);
    return lsp::serve(options_);
  }

  bool uses_ranks() const override { return false; }

 private:
  lsp::ServerOptions options_;
  std::optional<Seconds> time_;
};

}  // namespace

std::unique_ptr<Subcommand> lsp_command() { return std::make_unique<LspCommand>(); }

}  // namespace trawl::cli
