#pragma once

#include <optional>
#include <string>

#include "jobs/common/native.hpp"
#include "jobs/common/session.hpp"
#include "jobs/common/watchdog.hpp"

namespace trawl {

/// What surrounds one search: the user's limits, the progress line, native code, and the report.
///
///     SearchRun run(session, *model, "safety");
///     run.options().scout = false;
///     const engine::SearchResult found = engine::search(*model, session.exchange(), run.options());
///     session.result().searches.push_back(run.finish(found));
class SearchRun {
 public:
  /// Collective. Build the model with Request::native = wants_native_code(session). It must outlive this.
  SearchRun(Session& session, const Model& model, std::string name);

  /// Its hooks refer to this object.
  [[nodiscard]] engine::SearchOptions& options() noexcept { return options_; }
  /// Stops the compiler and the progress line.
  [[nodiscard]] SearchReport finish(const engine::SearchResult& found);

 private:
  Session& session_;
  const Model& model_;
  std::string name_;
  engine::SearchOptions options_;
  NativeBuild native_;
  std::optional<Watchdog::Exemption> searching_{std::in_place};
};

[[nodiscard]] inline bool wants_native_code(const Session& session) {
  return session.options().backend != Backend::interpreter;
}

[[nodiscard]] SearchEnd search_end_of(engine::Stop stop);

/// Gives a property of which the search found no violation its verdict: it holds after a complete and exact
/// search, and is otherwise unknown, with the reason and advice.
void conclude(PropertyResult& property, const engine::SearchResult& found, const Session& session);

}  // namespace trawl
