#pragma once

#include "base/files.hpp"
#include "model/specification.hpp"
#include "model/text_index.hpp"

namespace trawl::lsp {

/// A private copy of a model's files as the editor has them, for programs that read from disk.
class Mirror {
 public:
  Mirror(const TextIndex& index, ReadOptions original);

  /// For reading the copy.
  [[nodiscard]] const ReadOptions& options() const { return options_; }
  /// The text with the paths of the originals in place of those of the copies.
  [[nodiscard]] std::string restored(std::string text) const;

 private:
  TemporaryFolder folder_;
  ReadOptions options_;
};

}  // namespace trawl::lsp
