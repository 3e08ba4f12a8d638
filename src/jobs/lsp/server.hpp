#pragma once

#include "base/units.hpp"
#include "model/specification.hpp"

namespace trawl::lsp {

struct ServerOptions {
  ReadOptions read;  ///< the macros and include folders for all models
  Seconds check_time{60};
};

/// Answers an editor on standard input and output until it says `exit` or goes away. Returns the exit code.
[[nodiscard]] int serve(const ServerOptions& options);

}  // namespace trawl::lsp
