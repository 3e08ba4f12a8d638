#pragma once

#include <map>
#include <set>

#include "model/specification.hpp"
#include "model/text_index.hpp"

namespace trawl::lsp {

/// What reading a model has found.
struct Findings {
  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
  std::set<std::string> files;
};

/// The documents that the editor has open, and the models that they are part of. Paths are absolute.
class Workspace {
 public:
  /// `options` apply to every model that is preprocessed.
  explicit Workspace(ReadOptions options);

  void set_text(const std::string& uri, std::string text);
  void close(const std::string& uri);
  /// Files have been opened or saved, so a document may have become part of another model.
  void reconsider_models();

  [[nodiscard]] std::string uri_of(const std::string& path) const;
  [[nodiscard]] ReadOptions options_for(const std::string& model) const;
  /// The file itself, or one that includes it if it cannot be read alone.
  [[nodiscard]] std::string model_of(const std::string& path);
  /// Those of all open documents.
  [[nodiscard]] std::set<std::string> models();
  /// Open documents, and the files in the folders of `path` and above it, that include something.
  [[nodiscard]] std::set<std::string> possible_includers(const std::string& path) const;

  /// Nothing if the language has no index, or the file cannot be read.
  [[nodiscard]] std::optional<TextIndex> index(const std::string& model) const;
  /// The index as it would be if the files had these texts.
  [[nodiscard]] std::optional<TextIndex> index_with(const std::string& model,
                                                    const std::map<std::string, std::string>& texts) const;
  /// Reads the model, and neither compiles nor runs any of it.
  [[nodiscard]] Findings diagnose(const std::string& model) const;

 private:
  struct Document {
    std::string uri;
    std::string model;  ///< empty until it is needed
  };
  [[nodiscard]] std::string find_model(const std::string& path) const;

  ReadOptions options_;
  std::map<std::string, Document> documents_;
};

}  // namespace trawl::lsp
