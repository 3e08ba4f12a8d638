#include <fmt/core.h>

#include "cli/subcommand.hpp"

namespace trawl::cli {
namespace {

/// A line of plain text. `\&` keeps a leading dot or quote from being a request.
std::string roff_text(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    if (letter == '\\')
      escaped += "\\e";
    else if (letter == '-')
      escaped += "\\-";
    else if (letter == '\'')
      escaped += "\\(aq";
    else
      escaped += letter;
  }
  return escaped;
}

std::string roff_entry(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff_text(term), roff_text(meaning));
}

std::string roff_section(Subcommand& subcommand) {
  Arguments arguments;
  RunOptions unused;
  subcommand.declare(arguments, unused);
  const Arguments::Usage usage = subcommand.usage();
  std::string synopsis = "trawl " + usage.command + " [OPTIONS]";
  std::string entries;
  for (const Option& option : arguments.options()) {
    const bool positional = !option.names.starts_with('-');
    if (positional) synopsis += ' ' + option.names + (option.is_repeatable ? "..." : "");
    entries += roff_entry(positional ? option.names : option.names + ' ' + option.value_name, option.help);
  }
  std::string text =
      fmt::format(".SS {}\n{}.\n.PP\n\\fB{} {}\\fR\n{}.PP\n.EX\n", usage.command, roff_text(usage.summary),
                  roff_text(synopsis), roff_text(arguments.trailing_name()), entries);
  for (const std::string& example : usage.examples) text += roff_text(example) + '\n';
  return text + ".EE\n";
}

}  // namespace

std::string man_page() {
  std::string text =
      ".TH TRAWL 1 \"\" \"trawl " TRAWL_VERSION
      "\"\n.SH NAME\ntrawl \\- a parallel and distributed model checker\n"
      ".SH SYNOPSIS\n.B trawl\nCOMMAND [OPTIONS] ...\n"
      ".SH DESCRIPTION\ntrawl explores every state of a concurrent model, and either proves its "
      "properties or shows a run that breaks one. Under mpirun or srun, the same command line "
      "spreads a search over many machines.\n.SH COMMANDS\n";
  for (const auto& subcommand : all_subcommands()) text += roff_section(*subcommand);
  return text + ".SH EXIT STATUS\n" +
         roff_entry(std::to_string(exit_code::holds), "All holds, or the command has done its work.") +
         roff_entry(std::to_string(exit_code::failure), "trawl or its surroundings have failed.") +
         roff_entry(std::to_string(exit_code::bad_input), "Wrong usage or input.") +
         roff_entry(std::to_string(exit_code::violated), "Something is violated.") +
         roff_entry(std::to_string(exit_code::unknown), "Nothing is violated, but something is unknown.") +
         roff_entry(std::to_string(exit_code::resumable),
                    "The work is saved in a checkpoint, and can be resumed.") +
         ".SH SEE ALSO\nThe manual, in share/doc/trawl under the prefix that trawl is installed in.\n";
}

}  // namespace trawl::cli
