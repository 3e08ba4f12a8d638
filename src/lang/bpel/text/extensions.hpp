#pragma once

#include "lang/bpel/rules/rules.hpp"

namespace trawl::bpel {

/// Takes documentation, and the elements of extensions that may be ignored, out of a process (WS-BPEL 2.0,
/// 14). Throws InputError for an extension that must be understood.
void drop_extensions(xml::Element root, const Dialect& dialect);

}  // namespace trawl::bpel
