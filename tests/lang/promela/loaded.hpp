#pragma once

#include <memory>
#include <string>

#include "base/files.hpp"
#include "lang/promela/promela.hpp"

namespace trawl::promela::testing {

/// A folder with a model in it.
class ModelFolder {
 public:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() + '/' + name; }
  void write(const std::string& name, std::string_view text) const { write_file(path(name), text); }

  Sources read(std::string_view text, ReadOptions options = {}) const {
    write("model.pml", text);
    options.paths = {path("model.pml")};
    return language().read(options);
  }

  std::unique_ptr<Specification> load(std::string_view text, ReadOptions options = {}) const {
    return language().load(read(text, std::move(options)));
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace trawl::promela::testing
