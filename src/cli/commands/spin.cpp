#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/process.hpp"
#include "cli/invocation.hpp"
#include "cli/spin_line.hpp"
#include "jobs/common/inputs.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/watchdog.hpp"

namespace trawl::cli {
namespace {

class SpinCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"spin",
            "Run a SPIN command line, and show the one of trawl that means the same",
            {"trawl spin -DN=3 -run -a -f -ltl live model.pml", "trawl spin -t -p model.pml",
             "trawl spin -n7 -u100 model.pml"}};
  }

  void declare(Arguments& arguments, RunOptions& /*run*/) override {
    arguments.unparsed("[SPIN OPTIONS] [-run [PAN OPTIONS]] MODEL", words_);
  }

  int run(Session& session) override {
    const SpinLine line(words_);
    std::shared_ptr<const Specification> model;
    std::string claim_text;
    if (line.is_search()) {
      Session reader("spin", {.silent = true}, session.exchange());
      model =
          load_model(reader, {.read = line.reading(), .language = &language_named("promela")}).specification;
      if (!line.claim_file().empty())
        claim_text = session.on_root([&] { return read_text_file(line.claim_file()); });
      if (const std::optional<Diagnostic> warning = line.warning(*model, claim_text)) session.warn(*warning);
    }
    const std::vector<std::string> words = line.translate(model.get(), claim_text);
    const std::string same = fmt::format("This is the same as: trawl {}\n", printable(shell_quoted(words)));
    if (!line.is_search()) {
      session.console().remark(same);
      return dispatch(words, session.exchange());
    }

    session.console().print(same);
    Invocation check;
    check.parse_inner(words);
    Session inner("check", check.options, session.exchange());
    const Watchdog watchdog(inner, {});
    const int code = check.subcommand->run(inner);
    // A script takes "errors: 0" for a proof, so an unfinished search must not print it.
    if (const Result& result = inner.result(); result.verdict() != Verdict::unknown)
      session.console().print(
          fmt::format("errors: {}\n",
                      std::ranges::count(result.properties, Verdict::violated, &PropertyResult::verdict)));
    return code;
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Subcommand> spin_command() { return std::make_unique<SpinCommand>(); }

}  // namespace trawl::cli
