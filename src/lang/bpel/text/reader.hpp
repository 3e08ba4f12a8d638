#pragma once

#include "base/xml/schema.hpp"
#include "base/xml/transform.hpp"
#include "lang/bpel/text/definitions.hpp"

namespace trawl::bpel {

/// How many runs of one event handler, or of the scope of a parallel `forEach`, there is room for at once.
struct Lanes {
  std::optional<std::uint32_t> chosen;
  bool is_scripted = false;

  [[nodiscard]] std::uint32_t of_handler(bool is_nested) const;
  /// Of one whose ends are no constants.
  [[nodiscard]] std::uint32_t of_loop(bool is_nested) const;
};

/// The processes among some files, and what the other files define.
struct Project {
  /// Throws InputError.
  explicit Project(std::span<const Sources::File> files, const Lanes& lanes = {});

  Definitions definitions;
  std::vector<Process> processes;
  xml::StyleSheets style_sheets;
  std::optional<xml::Schema> schema;  ///< if a process validates
};

}  // namespace trawl::bpel
