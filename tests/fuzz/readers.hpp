#pragma once

#include <optional>
#include <string>

/// Gives the bytes to the target that $TRAWL_FUZZ_TARGET names. Returns its message if it refuses them.
[[nodiscard]] std::optional<std::string> refusal_of(const std::string& bytes);
