// Reads what ties a process to its WSDL: partner links, operations, correlations and faults.

#pragma once

#include "lang/bpel/text/data_reader.hpp"

namespace trawl::bpel {

[[nodiscard]] QualifiedName fault_name(xml::Element at, const std::string& text);
[[nodiscard]] PartnerLink read_partner_link(xml::Element element, const Definitions& definitions);
/// For `invoke`, `receive`, `reply` and `onMessage`. Throws InputError.
void read_messaging(xml::Element element, Activity& activity, Process& process, DataReader& data,
                    const Definitions& definitions);

}  // namespace trawl::bpel
