#pragma once

#include <string>

#include "cli/arguments.hpp"
#include "jobs/common/session.hpp"
#include "jobs/monitor/options.hpp"

namespace trawl::cli {

/// One language's share of `monitor`.
class MonitorLanguage {
 public:
  virtual ~MonitorLanguage() = default;

  /// As in `--language`; empty for the one that takes models of every other language.
  [[nodiscard]] virtual std::string name() const = 0;
  /// In lower case, with the dot.
  [[nodiscard]] virtual std::string extension() const = 0;
  /// For the one without a name: the language that the user has chosen. Throws InputError.
  virtual void choose(const std::string& /*language*/) {}
  /// The options of this language alone. They are refused for the others.
  virtual void declare(Arguments& /*arguments*/, RunOptions& /*run*/) {}
  [[nodiscard]] virtual int run(Session& session, const MonitorOptions& options) = 0;
};

}  // namespace trawl::cli
