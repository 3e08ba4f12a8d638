#pragma once

#include <map>

#include "jobs/lsp/workspace.hpp"
#include "report/json.hpp"

namespace trawl::lsp {

enum class Severity : std::uint8_t { error = 1, warning, information, hint };

/// The protocol's diagnostics, by the path of their file.
using Notes = std::map<std::string, Json::Array>;

/// One that has no place in a file goes to the first line of `model`. `more` are further members.
void add_note(Notes& notes, const std::string& model, const Diagnostic& diagnostic, Severity severity,
              Json::Object more = {});
[[nodiscard]] Notes notes_of(const std::string& model, const Findings& findings);

}  // namespace trawl::lsp
