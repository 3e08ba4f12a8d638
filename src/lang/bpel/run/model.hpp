#pragma once

#include "lang/bpel/language.hpp"
#include "lang/bpel/run/system.hpp"

namespace trawl::bpel {

[[nodiscard]] std::unique_ptr<Model> make_model(std::shared_ptr<const System> system, Request request,
                                                OutcomeWatcher on_end);

}  // namespace trawl::bpel
