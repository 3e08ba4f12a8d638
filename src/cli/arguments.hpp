#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "jobs/common/outputs.hpp"

namespace trawl {
struct Language;
}

namespace trawl::cli {

/// Takes an option's value. It throws InputError with what is wrong; the option's name is added for it.
using Setter = std::function<void(const std::string& value)>;

struct Option {
  std::string names;       ///< "-o,--output"; for a positional argument, "MODEL"
  std::string value_name;  ///< empty for a flag
  std::string help;
  Setter set;
  std::string group;
  std::string variable;  ///< the environment variable that gives its default
  bool is_required = false;
  bool is_repeatable = false;  ///< otherwise the last value counts
  /// What is written at the path that it names. Any other FILE is taken for an input.
  std::optional<OutputKind> output;
  /// The languages for which `--help` lists it. Empty for all.
  std::function<bool(const Language&)> applies;

  [[nodiscard]] std::string long_name() const { return names.substr(names.rfind(',') + 1); }

  Option& required() {
    is_required = true;
    return *this;
  }
  Option& repeatable() {
    is_repeatable = true;
    return *this;
  }
  Option& writes(OutputKind kind) {
    output = kind;
    return *this;
  }
  Option& only_for(std::function<bool(const Language&)> languages) {
    applies = std::move(languages);
    return *this;
  }
  Option& default_from(std::string name) {
    variable = std::move(name);
    return *this;
  }
};

/// What a command accepts. The variables that are passed in must outlive the parse. Names without a dash are
/// positional arguments, in the order of their declaration.
class Arguments {
 public:
  /// The heading in `--help` of the options that follow.
  void group(std::string heading) { group_ = std::move(heading); }

  Option& custom(std::string names, std::string value_name, std::string help, Setter set);
  Option& flag(std::string names, bool& value, std::string help);
  Option& text(std::string names, std::string value_name, std::string& value, std::string help);
  Option& texts(std::string names, std::string value_name, std::vector<std::string>& values,
                std::string help);
  Option& size(std::string names, std::uint64_t& bytes, std::string help);
  Option& duration(std::string names, std::optional<Seconds>& value, std::string help);

  template <std::unsigned_integral Number>
  Option& number(std::string names, Number& value, std::string help, std::uint64_t least = 0,
                 std::uint64_t most = std::numeric_limits<Number>::max()) {
    return custom(std::move(names), "N", std::move(help), [&value, least, most](const std::string& text) {
      value = static_cast<Number>(read_number(text, least, most));
    });
  }

  template <class Value>
  Option& choice(std::string names, Value& value, const std::vector<std::pair<std::string, Value>>& choices,
                 std::string help) {
    std::vector<std::string> words;
    for (const auto& choice : choices) words.push_back(choice.first);
    return one_of(std::move(names), words, std::move(help),
                  [&value, choices](std::size_t index) { value = choices[index].second; });
  }
  Option& one_of(std::string names, const std::vector<std::string>& words, std::string help,
                 std::function<void(std::size_t index)> chosen);

  /// Takes all that follows `--`, unread. `name` is for the usage line, as in "PROGRAM...".
  void after_dashes(const std::string& name, std::vector<std::string>& words);

  /// Takes the whole command line, unread, unless it asks for help.
  void unparsed(std::string name, std::vector<std::string>& words);

  /// From now on, `--help` leaves out the options of other languages.
  void focus_help(const Language& language) { help_language_ = &language; }

  /// Throws InputError.
  [[nodiscard]] static std::uint64_t read_number(const std::string& text, std::uint64_t least,
                                                 std::uint64_t most);

  struct Usage {
    std::string command;
    std::string summary;
    std::vector<std::string> examples;
  };
  /// Sets the variables, or returns the help text if that is asked for. Throws InputError, but first sets all
  /// that it can, so that the error can go to `--json`.
  [[nodiscard]] std::optional<std::string> parse(const Usage& usage, std::vector<std::string> words);

  /// After parse(): each option that was given, with its value, in order. A flag's value is empty.
  [[nodiscard]] const std::vector<std::pair<const Option*, std::string>>& given() const { return given_; }

  [[nodiscard]] const std::deque<Option>& options() const { return options_; }
  [[nodiscard]] const std::string& trailing_name() const { return trailing_name_; }

  /// Whether an option of this long name is declared, and its last value if it was given.
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> value_of(const std::string& name) const;

 private:
  [[nodiscard]] std::string suggestion_for(const std::string& unknown) const;
  void apply(const Option& option, const std::string& name, const std::string& value);

  std::deque<Option> options_;
  std::string group_ = "Options";
  std::string trailing_name_;
  bool takes_all_ = false;
  const Language* help_language_ = nullptr;
  std::vector<std::string>* trailing_ = nullptr;
  std::vector<std::pair<const Option*, std::string>> given_;
};

/// The candidate that `word` may be a slip for; empty if none is near.
[[nodiscard]] std::string nearest_word(const std::string& word, const std::vector<std::string>& candidates);

}  // namespace trawl::cli
