#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "jobs/common/session.hpp"
#include "model/specification.hpp"

namespace trawl {

/// Which model to load, as the command line says it.
struct ModelOptions {
  ReadOptions read;
  const Language* language = nullptr;  ///< null: chosen by the first path's extension
  /// A file that holds pack()ed Sources, to be used instead of reading `read.paths`.
  std::string prepared;
};

struct LoadedModel {
  const Language* language = nullptr;
  Sources sources;
  std::shared_ptr<const Specification> specification;
};

/// Collective. Rank 0 reads the files, and every rank loads what it read. The warnings go to the session.
/// `amend` runs on rank 0 just before reading, and may read files itself.
[[nodiscard]] LoadedModel load_model(Session& session, const ModelOptions& options,
                                     const std::function<void(ReadOptions&)>& amend = {});

/// The language's name and the Sources as bytes, with a format version, for other ranks and later runs.
[[nodiscard]] std::string pack(const Language& language, const Sources& sources);
/// Leaves LoadedModel::specification null. Throws InputError, naming `origin`, for other bytes.
[[nodiscard]] LoadedModel unpack(std::string_view bytes, const std::string& origin);

}  // namespace trawl
