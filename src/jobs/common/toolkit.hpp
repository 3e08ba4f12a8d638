// What a language offers to the jobs. A job asks a model's toolkit, and so names no language.

#pragma once

#include <algorithm>
#include <cassert>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/specification.hpp"

namespace trawl {

// Each job declares its interface itself.
struct LoadedModel;
struct TextIndex;      // model/text_index.hpp
struct LineRange;      // model/text_index.hpp
class LanguageChecks;  // jobs/check/language_checks.hpp
class ObserverChecks;  // jobs/check/language_checks.hpp
struct Exporter;       // jobs/export/export.hpp
class RunSummary;      // jobs/simulate/run_summary.hpp
namespace testgen {
class LanguageTests;  // jobs/testgen/language_tests.hpp
}
namespace testrun {
class Player;  // jobs/testrun/player.hpp
}

/// What `audit` does with a model.
enum class AuditStyle : std::uint8_t {
  refused,
  by_audit_file,  ///< Toolkit::checks must give audit::audit_checks() for a model that audit::is_audited()
  own_checks,     ///< the model holds its own declarations, so the audit is a `check` of everything
};

/// All but `language` and `title` may be left out. What the pointers refer to lives as long as the program.
struct Toolkit {
  const Language* language = nullptr;
  /// For messages, as the object of "this command takes": "Promela", "a contract".
  std::string title;

  /// Its own checks of this model, or null.
  const LanguageChecks* (*checks)(const LoadedModel&) = nullptr;
  /// What its files can check on the models of any language.
  const ObserverChecks* observers = nullptr;
  /// The OutsideText::owner of the attachments that its checks read.
  std::string attachment_owner;
  AuditStyle audit = AuditStyle::refused;

  /// What `export` can make of its files, beside the state graph.
  std::vector<const Exporter*> exporters;
  /// What `simulate` reports at the end of a run.
  const RunSummary* run_summary = nullptr;

  /// For a language whose tests are more than sequences of labels.
  const testgen::LanguageTests* tests = nullptr;
  /// Reads the file of `testgen --purpose`. Throws InputError.
  iolts::Automaton (*read_purpose)(const std::string& file, std::string_view text) = nullptr;
  /// What `mock` runs in place of the model's transition system. Mutant 0 is the model itself. Throws
  /// InputError.
  std::unique_ptr<testrun::Player> (*player)(const Specification&, std::uint64_t mutant) = nullptr;

  /// For `lsp`: the names in a model's text. Without it an editor gets only the mistakes.
  TextIndex (*index_text)(const ReadOptions&) = nullptr;
  /// For `lsp`, if its files are no models: reads one, and throws InputError for a mistake.
  void (*read_non_model)(const std::string& path) = nullptr;
  /// For `--report`: the lines that are no part of the model as it was read.
  std::vector<LineRange> (*left_out_lines)(const Sources&) = nullptr;
};

/// Call it once, before any model is read and any thread is started. The first language is that of a file
/// whose extension nobody claims.
void install_toolkits(std::vector<Toolkit> all);
[[nodiscard]] std::span<const Toolkit> toolkits();
/// The language of a program that links the library has one that offers nothing.
[[nodiscard]] const Toolkit& toolkit_of(const Language& language);

/// The titles of the toolkits that pass the test, as in "Promela or a contract".
[[nodiscard]] std::string titles_of(bool (*offers)(const Toolkit&));

/// The first that any toolkit has of this member. One must have it.
template <class Offer>
[[nodiscard]] Offer first_offer(Offer Toolkit::*member) {
  const auto found =
      std::ranges::find_if(toolkits(), [member](const Toolkit& kit) { return kit.*member != nullptr; });
  assert(found != toolkits().end());
  return (*found).*member;
}

}  // namespace trawl
