#include "cli/invocation.hpp"

#include <fmt/core.h>

#include "base/process.hpp"
#include "jobs/common/stored.hpp"

namespace trawl::cli {
namespace {

std::unique_ptr<Subcommand> find_subcommand(const std::string& name) {
  std::vector<std::string> names;
  for (std::unique_ptr<Subcommand>& subcommand : all_subcommands())
    if (names.emplace_back(subcommand->usage().command) == name) return std::move(subcommand);
  const std::string meant = nearest_word(name, names);
  throw InputError(fmt::format("there is no command '{}'", name),
                   !meant.empty()      ? fmt::format("did you mean {}?", meant)
                   : file_exists(name) ? "try " + shell_quoted({"trawl", "check", name})
                                       : "see `trawl --help`");
}

}  // namespace

std::optional<std::string> Invocation::parse(std::vector<std::string> words) {
  typed = words;
  subcommand = find_subcommand(words.at(0));
  subcommand->declare(arguments, options);
  words.erase(words.begin());
  return arguments.parse(subcommand->usage(), std::move(words));
}

void Invocation::parse_inner(std::vector<std::string> words) {
  if (parse(std::move(words)))
    throw InputError("--help is out of place here",
                     fmt::format("run `trawl {} --help`", subcommand->usage().command));
}

}  // namespace trawl::cli
