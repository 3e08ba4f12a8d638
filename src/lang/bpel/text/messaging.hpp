// Reads what ties a process to its WSDL: partner links, operations, correlations and faults. What is refused
// is thrown as an InputError.

#pragma once

#include "lang/bpel/text/data_reader.hpp"

namespace trawl::bpel {

[[nodiscard]] QualifiedName fault_name(xml::Element at, const std::string& text, const Dialect& dialect);
[[nodiscard]] PartnerLink read_partner_link(xml::Element element, const Definitions& definitions);
/// Those into which an `onEvent` receives.
void declare_event_variables(xml::Element event, DataReader& data);
/// For `invoke`, `receive`, `reply`, `onMessage` and `onEvent`.
void read_messaging(xml::Element element, Activity& activity, DataReader& data);

}  // namespace trawl::bpel
