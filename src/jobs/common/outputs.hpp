#pragma once

#include <cstdint>
#include <string>

// What commands write, and how trawl knows each kind again. base/file_guard.hpp decides what may be written.

namespace trawl {

enum class OutputKind : std::uint8_t {
  // Nobody writes these by hand, so their first bytes tell them.
  json,
  junit,
  html,
  csv,
  dot,
  svg,
  mermaid,
  // People write and edit these too, so they end in a checksum: see with_checksum().
  scenarios,
  promela,
  cpp,
  java,
  bpel,
  wsdl,
  // This format has no comments: see keep_receipt().
  aut,
  // SPIN's format, which is nothing but numbers.
  trail,
  // Folders.
  checkpoint,
  suite,
  folder,
};

/// Call it before anything is written, on rank 0. Throws InputError.
void claim_output(const std::string& option, const std::string& path, OutputKind kind);

/// The text and, if its kind has one, a last line by which a later run sees that it was not edited.
[[nodiscard]] std::string with_checksum(std::string text, OutputKind kind);
/// Notes in the cache that trawl wrote this file, as it is now.
void keep_receipt(const std::string& path);

}  // namespace trawl
