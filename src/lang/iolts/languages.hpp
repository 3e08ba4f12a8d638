#pragma once

#include <memory>

#include "model/lts/automaton.hpp"
#include "model/specification.hpp"

namespace trawl::iolts {

[[nodiscard]] const Language& aut_language();
[[nodiscard]] const Language& uio_language();
[[nodiscard]] const Language& mealy_language();

/// Both throw InputError.
[[nodiscard]] Automaton read_aut(const std::string& file, std::string_view text);
[[nodiscard]] Automaton read_uio(const std::string& file, const std::string& text);

}  // namespace trawl::iolts
