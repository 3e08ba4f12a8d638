// The static rules of WS-BPEL 2.0, SA00001 to SA00095. Those about a name are checked where the reader
// resolves it. All throw InputError.

#pragma once

#include "lang/bpel/text/definitions.hpp"

namespace trawl::bpel {

/// How much of the standard a process is held to.
struct Dialect {
  explicit Dialect(xml::Element root);

  bool is_second = false;  ///< of version 2.0
  bool is_executable = false;
  /// It is executable, and its partner links have types. So all that it names must be defined.
  bool is_strict = false;
};

[[noreturn]] void refuse(const Place& place, int rule, const std::string& message, std::string hint = {});
[[noreturn]] inline void refuse(xml::Element at, int rule, const std::string& message,
                                std::string hint = {}) {
  refuse(at.place(), rule, message, std::move(hint));
}

/// About the imports of a process, and the WSDL files and schemas that they bring.
void check_imports(xml::Element root, const Dialect& dialect, const Definitions& definitions);
/// Those that the elements and attributes of the text decide.
void check_structure(xml::Element root, const Dialect& dialect);
/// Misspelt attributes and repeated elements, in any version. These have no numbers.
void check_for_slips(xml::Element root);
/// About links, start activities and compensation.
void check_control_flow(const Process& process, const Dialect& dialect);

/// Each element within it that belongs to the process, and so not those of literals.
[[nodiscard]] std::vector<xml::Element> descendants(xml::Element root);
/// The children of that name, whether they stand in `parent` itself or in its child `group`.
[[nodiscard]] std::vector<xml::Element> members(xml::Element parent, std::string_view group,
                                                std::string_view name);
[[nodiscard]] bool is_standard_fault(const QualifiedName& name);

}  // namespace trawl::bpel
