#pragma once

#include "jobs/lsp/protocol.hpp"
#include "jobs/lsp/workspace.hpp"

// The requests about names. Each takes the request's parameters, and gives its result. For a language without
// an index that is null.
namespace trawl::lsp {

[[nodiscard]] Json definition(Workspace& workspace, const Json& parameters);
[[nodiscard]] Json hover(Workspace& workspace, const Json& parameters);
[[nodiscard]] Json outline(Workspace& workspace, const Json& parameters);
[[nodiscard]] Json completion(Workspace& workspace, const Json& parameters);
[[nodiscard]] Json references(Workspace& workspace, const Json& parameters);
/// These two throw a Refusal unless every mention is known, and keeps its meaning.
[[nodiscard]] Json prepare_rename(Workspace& workspace, const Json& parameters);
[[nodiscard]] Json rename(Workspace& workspace, const Json& parameters);

/// The place that a request is about.
struct Cursor {
  TextIndex index;
  Location where;

  [[nodiscard]] static std::optional<Cursor> of(Workspace& workspace, const Json& parameters);
  /// Null unless a name with a meaning stands here.
  [[nodiscard]] const TextIndex::Mention* name() const;
};

}  // namespace trawl::lsp
