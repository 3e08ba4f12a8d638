#include "toolkits/registry.hpp"

namespace trawl {

std::vector<Toolkit> registered_toolkits() {
  return {
#define TRAWL_TOOLKIT(function) function(),
#include "toolkits/registry.def"
#undef TRAWL_TOOLKIT
  };
}

}  // namespace trawl
