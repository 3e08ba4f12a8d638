#include "lang/iolts/languages.hpp"
#include "toolkits/registry.hpp"

namespace trawl {

Toolkit aut_toolkit() {
  return {.language = &iolts::aut_language(), .title = "an .aut file", .read_purpose = iolts::read_aut};
}

Toolkit uio_toolkit() { return {.language = &iolts::uio_language(), .title = "a .uio file"}; }

Toolkit mealy_toolkit() { return {.language = &iolts::mealy_language(), .title = "a Mealy machine"}; }

}  // namespace trawl
