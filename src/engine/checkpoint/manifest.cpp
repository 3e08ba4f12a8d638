#include "engine/checkpoint/manifest.hpp"

#include <unistd.h>

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <cerrno>
#include <sstream>

#include "base/files.hpp"
#include "base/portable.hpp"
#include "engine/common/hash.hpp"

namespace trawl::engine {

// These lists are the stored format: a change to one needs a new format number, and a reader for the old.

template <class Cereal>
void serialize(Cereal& cereal, Finding& finding) {
  cereal(finding.path.initial, finding.path.choices, finding.shortest);
}

template <class Cereal>
void serialize(Cereal& cereal, FileSet& files) {
  cereal(files.serial, files.levels, files.lengths);
}

template <class Cereal>
void serialize(Cereal& cereal, KeyDictionary& dictionary) {
  cereal(dictionary.suffix, dictionary.shapes, dictionary.values, dictionary.fields_of_bits);
}

/// Format 2 is format 1, and then what it takes to read keys.
struct ManifestWithKeys {
  Manifest& manifest;

  template <class Cereal>
  void serialize(Cereal& cereal) {
    cereal(manifest);
    for (FileSet& files : manifest.runs) cereal(files.dictionary, files.layout_probe);
  }
};

template <class Cereal>
void serialize(Cereal& cereal, Manifest& manifest) {
  SearchTotals& totals = manifest.totals;
  CheckpointSummary& summary = manifest.summary;
  cereal(manifest.key, manifest.model_probe, manifest.watched, manifest.next_serial, manifest.runs,
         manifest.survivors, manifest.survivors_stage);
  cereal(totals.transitions, totals.findings.values, totals.coverage, totals.gave_up, totals.explored,
         totals.next_milestone, totals.probes);
  cereal(summary.states, summary.depth, summary.last_widths, summary.seconds, summary.ranks,
         summary.store_bytes, summary.memory_limit);
}

namespace {

constexpr std::string_view manifest_title = "trawl checkpoint, format ";
constexpr std::string_view manifest_format = "2\n";
constexpr std::string_view format_without_keys = "1\n";

std::string checksum_of(std::string_view bytes) {
  XXH64_canonical_t sum;
  XXH64_canonicalFromHash(&sum, XXH3_64bits(bytes.data(), bytes.size()));
  return {std::begin(sum.digest), std::end(sum.digest)};
}

}  // namespace

InputError damaged_checkpoint(const std::string& path, const std::string& how) {
  return InputError("the checkpoint file " + path + " " + how,
                    "restore the checkpoint from a copy, or remove it to start again");
}

std::string manifest_path(const std::string& folder) { return folder + "/manifest"; }

std::optional<std::string> read_manifest_bytes(const std::string& folder) {
  const std::string path = manifest_path(folder);
  if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return std::nullopt;
  return read_file(path, std::size_t{1} << 36);
}

std::string encode_manifest(Manifest manifest) {
  std::ostringstream body;
  cereal::PortableBinaryOutputArchive{body}(ManifestWithKeys{manifest});
  return std::string(manifest_title) + std::string(manifest_format) + checksum_of(body.view()) + body.str();
}

Manifest decode_manifest(const std::string& bytes, const std::string& folder) {
  const std::string path = manifest_path(folder);
  std::string_view rest = bytes;
  const auto skip = [&](std::string_view expected) {
    const bool found = rest.starts_with(expected);
    if (found) rest.remove_prefix(expected.size());
    return found;
  };
  if (!skip(manifest_title))
    throw damaged_checkpoint(path, "is damaged: it does not start as a manifest does");
  const bool has_keys = skip(manifest_format);
  if (!has_keys && !skip(format_without_keys)) {
    throw InputError("the checkpoint file " + path + " has a format that this version of trawl does not know",
                     "resume it with the version that wrote it");
  }
  if (rest.size() < sizeof(XXH64_canonical_t) || !skip(checksum_of(rest.substr(sizeof(XXH64_canonical_t))))) {
    throw damaged_checkpoint(path, "is damaged: its checksum is wrong");
  }
  Manifest manifest;
  ManifestWithKeys with_keys{manifest};
  if (!(has_keys ? read_portable(rest, with_keys) : read_portable(rest, manifest)))
    throw damaged_checkpoint(path, "is damaged: its content makes no sense");
  manifest.summary.transitions = manifest.totals.transitions;
  manifest.summary.explored = manifest.totals.explored;
  return manifest;
}

std::optional<CheckpointSummary> read_checkpoint_summary(const std::string& folder) {
  const std::optional<std::string> bytes = read_manifest_bytes(folder);
  return bytes ? std::optional(decode_manifest(*bytes, folder).summary) : std::nullopt;
}

}  // namespace trawl::engine
