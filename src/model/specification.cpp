#include "model/specification.hpp"

#include "base/files.hpp"

namespace trawl {

Sources read_single_file(const ReadOptions& options) {
  if (options.paths.size() != 1) throw InputError("a model in this language is one file");
  return {options, {{options.paths.front(), read_text_file(options.paths.front())}}};
}

}  // namespace trawl
