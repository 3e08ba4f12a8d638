#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/process.hpp"
#include "cli/file_arguments.hpp"
#include "cli/invocation.hpp"
#include "cli/pan_program.hpp"
#include "cli/spin_line.hpp"
#include "jobs/check/record.hpp"
#include "jobs/common/inputs.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/watchdog.hpp"

namespace trawl::cli {
namespace {

/// Where pan writes it: in the working folder, wherever the model is.
std::string pans_trail(const std::string& model) {
  return std::filesystem::path(model).filename().string() + ".trail";
}

/// The model's trail, unless trawl has checked the model since.
std::string newer_trail(const std::string& model) {
  std::string newest;
  std::optional<std::filesystem::file_time_type> time = latest_result_time(model);
  for (const std::string& path : {model + ".trail", pans_trail(model)}) {
    std::error_code missing;
    const auto written = std::filesystem::last_write_time(path, missing);
    if (missing || written <= time) continue;
    newest = path;
    time = written;
  }
  return newest;
}

/// For those who go on with SPIN itself. Nobody has asked for it, so a failure is only remarked on.
void leave_trail(const SpinLine& line, Console& console) {
  const std::string path = pans_trail(line.reading().paths[0]);
  try {
    Invocation replay;
    replay.parse_inner(line.words_to_save_trail(path));
    claim_files(replay.arguments);
    const std::unique_ptr<engine::Exchange> alone = engine::single_rank();
    Session inner("replay", {.silent = true}, *alone);
    (void)replay.subcommand->run(inner);
    for (const Diagnostic& warning : inner.result().warnings)
      if (warning.place.file == path) return console.remark(render(warning, "warning"));
    console.print(fmt::format("pan: wrote {}\n", printable(path)));
  } catch (const std::runtime_error& error) {
    console.remark(
        fmt::format("No trail is written: {}. `trawl spin -t` needs none.\n", printable(error.what())));
  }
}

class SpinCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"spin",
            "Run a SPIN command line, and show the one of trawl that means the same",
            {"trawl spin -DN=3 -run -a -f -ltl live model.pml",
             "trawl spin -a model.pml && cc -o pan pan.c && ./pan", "trawl spin -t -p model.pml",
             "trawl spin -n7 -u100 model.pml"}};
  }

  void declare(Arguments& arguments, RunOptions& /*run*/) override {
    arguments.unparsed("[SPIN OPTIONS] [-run [PAN OPTIONS]] MODEL", words_);
  }

  int run(Session& session) override {
    SpinLine line(words_);
    if (line.mode() == SpinLine::Mode::generate) return generate(session, line);
    if (line.mode() == SpinLine::Mode::search) return search(session, line);
    if (line.mode() == SpinLine::Mode::replay)
      line.offer_trail(session.on_root([&] { return newer_trail(line.reading().paths[0]); }));
    const std::vector<std::string> words = line.translate(nullptr, {});
    session.console().remark(same_as(words));
    return dispatch(words, session.exchange());
  }

 private:
  static std::string same_as(const std::vector<std::string>& words) {
    return fmt::format("This is the same as: trawl {}\n", printable(shell_quoted(words)));
  }

  static int generate(Session& session, const SpinLine& line) {
    ReadOptions reading = line.reading();
    if (const std::string& file = line.claim_file(); !file.empty())
      reading.outside.push_back(
          {OutsideText::Kind::claim, "claim_0", session.on_root([&] { return read_text_file(file); }), file});
    (void)load_model(session, {.read = reading, .language = &language_named("promela")});
    session.on_root([&] { return write_pan_program(line.words_for_pan(), reading.paths[0]), ""; });
    return exit_code::holds;
  }

  static int search(Session& session, const SpinLine& line) {
    Session reader("spin", {.silent = true}, session.exchange());
    const std::shared_ptr<const Specification> model =
        load_model(reader, {.read = line.reading(), .language = &language_named("promela")}).specification;
    std::string claim_text;
    if (!line.claim_file().empty())
      claim_text = session.on_root([&] { return read_text_file(line.claim_file()); });
    if (const std::optional<Diagnostic> warning = line.warning(*model, claim_text)) session.warn(*warning);
    const std::vector<std::string> words = line.translate(model.get(), claim_text);
    session.console().print(same_as(words));

    Invocation check;
    check.parse_inner(words);
    Session inner("check", check.options, session.exchange());
    int code = exit_code::failure;
    {
      const Watchdog watchdog(inner, {});
      code = check.subcommand->run(inner);
    }
    const Result& result = inner.result();
    if (line.is_pan() && line.claim_file().empty() && result.verdict() == Verdict::violated &&
        session.is_root())
      leave_trail(line, session.console());
    // A script takes "errors: 0" for a proof, so an unfinished search must not print it.
    if (result.verdict() != Verdict::unknown)
      session.console().print(
          fmt::format("errors: {}\n",
                      std::ranges::count(result.properties, Verdict::violated, &PropertyResult::verdict)));
    return code;
  }

  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Subcommand> spin_command() { return std::make_unique<SpinCommand>(); }

}  // namespace trawl::cli
