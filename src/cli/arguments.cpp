#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/diagnostic.hpp"

namespace trawl::cli {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j)
      diagonal =
          std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])}));
  }
  return row.back();
}

}  // namespace

Option& Arguments::custom(std::string names, std::string value_name, std::string help, Setter set) {
  return options_.emplace_back(
      Option{std::move(names), std::move(value_name), std::move(help), std::move(set), group_});
}

Option& Arguments::flag(std::string names, bool& value, std::string help) {
  return custom(std::move(names), "", std::move(help), [&value](const std::string&) { value = true; });
}

Option& Arguments::text(std::string names, std::string value_name, std::string& value, std::string help) {
  return custom(std::move(names), std::move(value_name), std::move(help),
                [&value](const std::string& text) { value = text; });
}

Option& Arguments::texts(std::string names, std::string value_name, std::vector<std::string>& values,
                         std::string help) {
  return custom(std::move(names), std::move(value_name), std::move(help),
                [&values](const std::string& text) { values.push_back(text); })
      .repeatable();
}

Option& Arguments::size(std::string names, std::uint64_t& bytes, std::string help) {
  return custom(std::move(names), "SIZE", std::move(help), [&bytes](const std::string& text) {
    // A small bare number was meant in another unit, and we cannot know which.
    constexpr std::uint64_t least = 1 << 20;
    bytes = parse_size(text).value_or(0);
    if (bytes < least)
      throw InputError(fmt::format("'{}' is not a size of 1M or more", text), "write it like 500M or 8G");
  });
}

Option& Arguments::duration(std::string names, std::optional<Seconds>& value, std::string help) {
  return custom(std::move(names), "TIME", std::move(help), [&value](const std::string& text) {
    value = parse_duration(text);
    if (!value || value->count() <= 0)
      throw InputError(fmt::format("'{}' is not a length of time", text),
                       "write it like 90s, 10m, 1h30m or 01:30:00");
  });
}

Option& Arguments::one_of(std::string names, const std::vector<std::string>& words, std::string help,
                          std::function<void(std::size_t)> chosen) {
  std::string listed;
  for (const std::string& word : words) listed += (listed.empty() ? "" : "|") + word;
  return custom(std::move(names), listed, std::move(help), [=](const std::string& text) {
    const auto word = std::ranges::find(words, text);
    if (word == words.end()) throw InputError(fmt::format("'{}' is not one of {}", text, listed));
    chosen(static_cast<std::size_t>(word - words.begin()));
  });
}

void Arguments::after_dashes(const std::string& name, std::vector<std::string>& words) {
  trailing_name_ = "-- " + name;
  trailing_ = &words;
}

void Arguments::unparsed(std::string name, std::vector<std::string>& words) {
  trailing_name_ = std::move(name);
  trailing_ = &words;
  takes_all_ = true;
}

bool Arguments::has(const std::string& name) const {
  return std::ranges::count(options_, name, &Option::long_name) > 0;
}

std::optional<std::string> Arguments::value_of(const std::string& name) const {
  std::optional<std::string> last;
  for (const auto& [option, value] : given_)
    if (option->long_name() == name) last = value;
  return last;
}

std::uint64_t Arguments::read_number(const std::string& text, std::uint64_t least, std::uint64_t most) {
  const std::optional<std::uint64_t> number = parse_count(text);
  if (!number) throw InputError(fmt::format("'{}' is not a whole number", text));
  if (*number < least) throw InputError(fmt::format("it must be at least {}", least));
  if (*number > most) throw InputError(fmt::format("it must be at most {}", most));
  return *number;
}

void Arguments::apply(const Option& option, const std::string& name, const std::string& value) {
  try {
    if (value.empty() && !option.value_name.empty()) throw InputError("the value is empty");
    option.set(value);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()), error.diagnostic().hint);
  }
}

std::string Arguments::suggestion_for(const std::string& unknown) const {
  std::vector<std::string> long_names;
  for (const Option& option : options_)
    if (const std::size_t dashes = option.names.find("--"); dashes != std::string::npos)
      long_names.push_back(option.names.substr(dashes));
  return nearest_word(unknown.substr(0, unknown.find('=')), long_names);
}

std::string nearest_word(const std::string& word, const std::vector<std::string>& candidates) {
  std::string nearest;
  std::size_t least = word.size() < 5 ? 2 : 3;
  for (const std::string& candidate : candidates) {
    const std::size_t distance =
        word.size() > 3 && candidate.starts_with(word) ? 1 : edit_distance(word, candidate);
    if (distance >= least) continue;
    least = distance;
    nearest = candidate;
  }
  return nearest;
}

}  // namespace trawl::cli
