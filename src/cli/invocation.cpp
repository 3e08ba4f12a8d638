#include "cli/invocation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/process.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/own_model.hpp"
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

/// The language that `--language` names, or else that of the first argument. Null if there is neither.
const Language* language_on_line(const Arguments& arguments, const std::vector<std::string>& words) {
  if (own_model() != nullptr) return &own_language();
  const Language* language = nullptr;
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (word->starts_with("--language=")) return &language_named(word->substr(word->find('=') + 1));
    if (!word->starts_with('-') && language == nullptr) language = &language_of(*word);
    const bool takes_value = std::ranges::any_of(arguments.options(), [&](const Option& option) {
      return !option.value_name.empty() &&
             (option.long_name() == *word || option.names.starts_with(*word + ','));
    });
    if (!takes_value || word + 1 == words.end()) continue;
    if (*word++ == "--language") return &language_named(*word);
  }
  return language;
}

}  // namespace

std::optional<std::string> Invocation::parse(std::vector<std::string> words) {
  typed = words;
  subcommand = find_subcommand(words.at(0));
  subcommand->declare(arguments, options);
  words.erase(words.begin());
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0)
    if (const Language* const language = language_on_line(arguments, words)) arguments.focus_help(*language);
  return arguments.parse(subcommand->usage(), std::move(words));
}

void Invocation::parse_inner(std::vector<std::string> words) {
  if (parse(std::move(words)))
    throw InputError("--help is out of place here",
                     fmt::format("run `trawl {} --help`", subcommand->usage().command));
}

}  // namespace trawl::cli
