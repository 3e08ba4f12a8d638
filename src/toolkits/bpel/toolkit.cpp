#include "lang/bpel/language.hpp"
#include "toolkits/bpel/replies.hpp"
#include "toolkits/registry.hpp"

namespace trawl {

Toolkit bpel_toolkit() {
  return {.language = &bpel::language(), .title = "BPEL processes", .run_summary = &bpel_replies()};
}

}  // namespace trawl
