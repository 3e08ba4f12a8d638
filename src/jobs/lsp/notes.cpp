#include "jobs/lsp/notes.hpp"

#include <filesystem>

#include "jobs/lsp/protocol.hpp"

namespace trawl::lsp {

void add_note(Notes& notes, const std::string& model, const Diagnostic& diagnostic, Severity severity,
              Json::Object more) {
  const Place& place = diagnostic.place;
  const std::string& line = diagnostic.source_line;
  const bool is_placed = place.file.starts_with('/');
  const std::size_t column =
      place.column != 0 ? place.column : std::min(line.find_first_not_of(" \t"), line.size()) + 1;
  const std::size_t end = place.column != 0 ? end_column(diagnostic) : line.size() + 1;
  more.insert(more.begin(),
              {{"range", is_placed ? range_in(line, place.line, column, end) : range_in("", 1, 1, 1)},
               {"severity", static_cast<int>(severity)},
               {"source", "trawl"},
               {"message", diagnostic.message + (diagnostic.hint.empty() ? "" : "\n" + diagnostic.hint)}});
  notes[is_placed ? std::filesystem::path(place.file).lexically_normal().string() : model].emplace_back(
      std::move(more));
}

Notes notes_of(const std::string& model, const Findings& findings) {
  Notes notes;
  for (const Diagnostic& error : findings.errors) add_note(notes, model, error, Severity::error);
  for (const Diagnostic& warning : findings.warnings) add_note(notes, model, warning, Severity::warning);
  return notes;
}

}  // namespace trawl::lsp
