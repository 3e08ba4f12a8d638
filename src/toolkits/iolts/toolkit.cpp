#include "lang/iolts/languages.hpp"
#include "toolkits/registry.hpp"

namespace trawl {

Toolkit aut_toolkit() {
  return {.language = &iolts::aut_language(), .title = "an .aut file", .read_purpose = iolts::read_aut};
}

Toolkit uio_toolkit() { return {.language = &iolts::uio_language(), .title = "a .uio file"}; }

}  // namespace trawl
