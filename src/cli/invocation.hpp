#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/subcommand.hpp"

namespace trawl::cli {

/// A command line, read. Its parts refer to each other.
struct Invocation {
  Invocation() = default;
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// `words` start with the command's name. Returns the help text if that is asked for. Throws InputError.
  [[nodiscard]] std::optional<std::string> parse(std::vector<std::string> words);
  /// parse(), for a command line inside another, where asking for help is an error.
  void parse_inner(std::vector<std::string> words);

  std::vector<std::string> typed;  ///< what parse() was given
  std::unique_ptr<Subcommand> subcommand;
  RunOptions options;
  Arguments arguments;
};

}  // namespace trawl::cli
