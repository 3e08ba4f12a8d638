#pragma once

#include <memory>

#include "lang/iolts/automaton.hpp"
#include "model/specification.hpp"

namespace trawl::iolts {

[[nodiscard]] const Language& aut_language();
[[nodiscard]] const Language& uio_language();

/// Null for a Specification of another language.
[[nodiscard]] std::shared_ptr<const Automaton> automaton_of(const Specification& specification);

}  // namespace trawl::iolts
