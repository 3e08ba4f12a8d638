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
  /// Adds what the command brings to the model. It runs just before reading, and may read files itself.
  std::function<void(ReadOptions&)> amend;
  /// The options that `amend` depends on.
  std::string amend_key;
  /// A folder of models that have been read. One that is there is used as it is, whatever has become of its
  /// files, and another is added.
  std::string prepared;
  /// Another model takes the options for a preprocessor, even if this one has none.
  bool is_one_of_several = false;
};

struct LoadedModel {
  const Language* language = nullptr;
  Sources sources;
  std::shared_ptr<const Specification> specification;
};

/// Collective. Rank 0 reads the files, and every rank loads what it read. The warnings go to the session.
[[nodiscard]] LoadedModel load_model(Session& session, const ModelOptions& options);
/// Protects the files from being written, also if they were read long ago. Keeps the texts for `--report`.
void note_sources(Session& session, const LoadedModel& model);
/// The reading alone, which leaves LoadedModel::specification null.
[[nodiscard]] LoadedModel read_model(const ModelOptions& options);

/// The language's name and the Sources as bytes, with a format version, for other ranks and later runs.
[[nodiscard]] std::string pack(const LoadedModel& model);
/// The inverse, without the specification. Throws InputError, which names `origin`.
[[nodiscard]] LoadedModel unpack(std::string_view bytes, const std::string& origin);
/// The file in ModelOptions::prepared for the pack()ed model.
[[nodiscard]] std::string prepared_path(const ModelOptions& options);
/// The same for two readings that mean the same, wherever their files lie.
[[nodiscard]] std::string meaning_key(const LoadedModel& model);

}  // namespace trawl
