#pragma once

#include <memory>

#include "lang/promela/ir/program.hpp"
#include "model/request.hpp"
#include "trawl/model.hpp"

namespace trawl::promela {

[[nodiscard]] std::unique_ptr<Model> make_model(std::shared_ptr<const Program> program,
                                                const Request& request);

}  // namespace trawl::promela
