#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "engine/checkpoint/checkpoint.hpp"
#include "engine/common/faults.hpp"
#include "engine/keys/key_codec.hpp"

namespace trawl::engine {

/// What a search knows beside its states.
struct SearchTotals {
  std::uint64_t transitions = 0;
  PerFault<std::optional<Finding>> findings;
  std::vector<std::uint8_t> coverage;
  bool gave_up = false;
  bool explored = false;  ///< the last level has no new successors
  std::uint64_t next_milestone = 0;
  std::uint64_t probes = 0;
};

/// A file of states from each rank of one run.
struct FileSet {
  /// Part of the files' names. No two sets of a checkpoint's life share it.
  std::uint64_t serial = 0;
  std::uint64_t levels = 0;
  /// By rank. Bytes past these are the remains of a save that did not finish.
  std::vector<std::uint64_t> lengths;
  /// If the files hold keys.
  std::optional<KeyDictionary> dictionary;
  /// Of the shapes of the model's first states, to notice a version of trawl that gives a state another key.
  std::uint64_t layout_probe = 0;
};

/// The file that says what a checkpoint consists of. Writing it is what makes a save count.
struct Manifest {
  std::string key;
  /// Of the first steps of the model, to notice a version of trawl that encodes or orders them differently.
  std::uint64_t model_probe = 0;
  Faults watched = 0;
  SearchTotals totals;
  CheckpointSummary summary;
  std::uint64_t next_serial = 0;
  /// Consecutive levels, with a new set for each run that added any, and after each change of codec.
  std::vector<FileSet> runs;
  /// What a search for cycles has not ruled out, as one level, and how far it has come.
  std::optional<FileSet> survivors;
  std::uint64_t survivors_stage = 0;
};

[[nodiscard]] std::string manifest_path(const std::string& folder);
/// Nothing if there is no such file.
[[nodiscard]] std::optional<std::string> read_manifest_bytes(const std::string& folder);
[[nodiscard]] std::string encode_manifest(Manifest manifest);
/// Throws InputError.
[[nodiscard]] Manifest decode_manifest(const std::string& bytes, const std::string& folder);

[[nodiscard]] InputError damaged_checkpoint(const std::string& path, const std::string& how);

}  // namespace trawl::engine
