// The only file that includes CLI11, which is slow to compile.

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>

#include "base/diagnostic.hpp"
#include "base/process.hpp"
#include "cli/arguments.hpp"
#include "jobs/common/own_model.hpp"

namespace trawl::cli {
namespace {

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string trailing) : trailing_(std::move(trailing)) {
    column_width(30);
    label("Positionals", "Arguments");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_name().empty() ? "" : ' ' + option->get_type_name();
  }
  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = '\n' + Formatter::make_usage(app, std::move(name));
    if (!trailing_.empty()) usage.insert(usage.size() - 1, ' ' + trailing_);
    return usage;
  }

 private:
  std::string trailing_;
};

CLI::Option* declare_to(CLI::App& app, const Option& option) {
  const bool positional = !option.names.starts_with('-');
  const std::string help =
      option.variable.empty() ? option.help : fmt::format("{} (or ${})", option.help, option.variable);
  if (option.value_name.empty() && !positional)
    return app.add_flag(option.names, help)->type_name("")->group(option.group);
  CLI::Option* const declared = app.add_option(option.names, CLI::callback_t(), help);
  declared->type_name(option.value_name)->required(option.is_required)->take_all();
  if (!positional) return declared->group(option.group);
  return option.is_repeatable ? declared->expected(1, -1)->allow_extra_args() : declared;
}

}  // namespace

std::optional<std::string> Arguments::parse(const Usage& usage, std::vector<std::string> words) {
  if (takes_all_ && std::ranges::count(words, "--help") == 0) *trailing_ = std::exchange(words, {});
  if (const auto dashes = std::ranges::find(words, "--"); trailing_ != nullptr && dashes != words.end()) {
    trailing_->assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  CLI::App app(usage.summary, program_name() + ' ' + usage.command);
  app.formatter(std::make_shared<HelpFormatter>(trailing_name_));
  app.allow_extras();
  app.set_help_flag();
  std::map<const CLI::Option*, const Option*> ours;
  for (const Option& option : options_) ours[declare_to(app, option)] = &option;
  app.set_help_flag("-h,--help", "Show this help")->group(options_.empty() ? group_ : options_.back().group);

  const std::string see_help = fmt::format("see `{} --help`", app.get_name());
  std::optional<InputError> first_error;
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    std::string footer = usage.examples.size() == 1 ? "Example:" : "Examples:";
    for (const std::string& example : usage.examples) footer += "\n  " + example;
    bool has_others = false;
    for (const auto& [theirs, option] : ours) {
      if (!option->applies) continue;
      has_others = true;
      if (help_language_ != nullptr && !option->applies(*help_language_))
        app.get_option(option->long_name())->group("");
    }
    if (has_others && help_language_ == nullptr)
      footer += "\n\nWith a model or --language NAME, --help lists only the options of that language.";
    return app.footer(footer)->help();
  } catch (const CLI::ParseError& error) {
    first_error.emplace(error.what(), see_help);
  }
  for (const std::string& extra : app.remaining()) {
    if (extra == "--") continue;
    const std::string meant = suggestion_for(extra);
    first_error.emplace(fmt::format("{} has no {} '{}'", usage.command,
                                    extra.starts_with('-') ? "option" : "use for the argument", extra),
                        meant.empty() ? see_help : fmt::format("did you mean {}?", meant));
    break;
  }

  const auto attempt = [&](const Option& option, const std::string& name, const std::string& value) {
    try {
      apply(option, name, value);
    } catch (const InputError& error) {
      if (!first_error) first_error = error;
    }
  };
  for (const auto& [theirs, option] : ours)
    if (const std::string value = environment_value(option->variable.c_str());
        !value.empty() && theirs->empty())
      attempt(*option, '$' + option->variable, value);
  std::map<const CLI::Option*, std::size_t> used;
  for (const CLI::Option* const theirs : app.parse_order()) {
    if (!ours.contains(theirs) || used[theirs] == theirs->results().size()) continue;
    const Option& option = *ours[theirs];
    const std::string& value = theirs->results()[used[theirs]++];
    const bool is_flag = theirs->get_expected_max() == 0;
    if (is_flag && value != "true" && !first_error)
      first_error.emplace(theirs->get_name() + " takes no value");
    given_.emplace_back(&option, is_flag ? "" : value);
    attempt(option, theirs->get_name(), given_.back().second);
  }
  if (first_error) throw *first_error;
  return std::nullopt;
}

}  // namespace trawl::cli
