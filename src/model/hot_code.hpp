#pragma once

#include <optional>
#include <string>

#include "trawl/model.hpp"

namespace trawl {

/// Native code that is compiled only as far as it pays. A search on keys may never need any, and of a large
/// model only a small part is hot. adopt() takes any part that was compiled for the same source(), also after
/// another.
class HotCode : public NativeCode {
 public:
  struct Part {
    std::string source;
    bool is_whole = false;
  };

  /// Nothing until the interpreter has had enough work since the last adopt(). One thread at a time may ask,
  /// while Steppers are at work.
  [[nodiscard]] virtual std::optional<Part> part_worth_compiling() = 0;
};

}  // namespace trawl
