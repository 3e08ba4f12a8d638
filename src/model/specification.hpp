#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "logic/formula.hpp"
#include "model/request.hpp"
#include "trawl/model.hpp"

namespace trawl {

namespace iolts {
struct Automaton;
}

/// Text from outside the model that is read in the model's terms, and sees its macros.
struct OutsideText {
  enum class Kind : std::uint8_t {
    formula,     ///< gives a Property of kind `formula`
    invariant,   ///< gives a Property of kind `invariant`
    claim,       ///< a claim in the language's own notation; gives a Property of kind `claim`
    condition,   ///< gives an atom, which Specification::named_atom() finds
    automaton,   ///< a claim in the HOA format, which languages pass over; its atoms come as conditions
    setting,     ///< `name` is an option of Language::settings, and `text` its value
    fair_label,  ///< `LABEL` or `LABEL(EXPR)` of `--strongly-fair`; see Observation::fair_labels
    attachment,  ///< a file or option that only its `owner` reads, and that is kept with the model
  };
  Kind kind = Kind::formula;
  std::string name;
  std::string text;
  /// For messages: a file name, or an option such as "<--ltl>", and the line where `text` starts.
  std::string origin;
  std::uint32_t line = 1;
  std::string owner;  ///< of an attachment: a word that its job or toolkit has chosen, and that results store

  [[nodiscard]] static OutsideText attach(std::string owner, std::string name, std::string text,
                                          std::string origin) {
    return {Kind::attachment, std::move(name), std::move(text), std::move(origin), 1, std::move(owner)};
  }
  [[nodiscard]] bool is_passed_over() const { return kind == Kind::automaton || kind == Kind::attachment; }
};

struct ReadOptions {
  std::vector<std::string> paths;
  std::vector<std::string> defines;  ///< NAME or NAME=VALUE
  std::vector<std::string> include_folders;
  std::vector<OutsideText> outside;
  bool allow_c = false;
  /// Readings will be compared, so Sources::prepared must be made the same way with and without defines.
  bool comparable = false;
};

/// All that a language takes from the user's files, as plain data. One rank reads it, and the others, or a
/// batch job, load it without touching those files.
struct Sources {
  struct File {
    std::string name;
    std::string text;
  };
  ReadOptions options;
  /// The files as they were saved, for quoting their lines.
  std::vector<File> files;
  /// What the language parses, if that is not the files themselves: Promela after preprocessing.
  std::string prepared;
  std::vector<Diagnostic> warnings;
};

struct Property {
  enum class Kind : std::uint8_t { formula, invariant, claim };
  Kind kind = Kind::formula;
  std::string name;
  std::string text;
  Place place;
  /// What should hold, over AtomIds. For an invariant it is `always` of an atom. Unused for a claim.
  logic::Formula formula;
  /// For a claim: it has accepting states of its own, so reachability is not enough.
  bool has_accepting_states = false;
  bool from_outside = false;
};

/// How `check` speaks of a language's models, and which of their runs it counts.
struct CheckTerms {
  /// The name of the property that edge_flag::assertion violates.
  std::string assertions = "assertions";
  /// What edge_flag::gave_up means, and what to do about it. Empty for a step that is too long.
  std::string gave_up;
  std::string gave_up_advice;
  /// Weak fairness is part of the language's meaning.
  bool fair = false;
};

/// A model as it was written, from which each search builds the Model that it needs.
class Specification {
 public:
  virtual ~Specification() = default;

  /// The Model may outlive the Specification. Throws InputError if the request names what does not exist.
  [[nodiscard]] virtual std::unique_ptr<Model> build(const Request& request) const = 0;

  [[nodiscard]] virtual std::vector<Property> properties() const { return {}; }
  /// The text of each atom, by AtomId.
  [[nodiscard]] virtual std::vector<std::string> atoms() const { return {}; }
  /// One of properties(), and one of atoms(). A language whose models may have thousands should not copy all.
  [[nodiscard]] virtual std::optional<Property> property(const std::string& name) const;
  [[nodiscard]] virtual std::string atom_text(AtomId atom) const { return atoms().at(atom); }
  /// An OutsideText of kind `condition`, or one of the standard atoms below if the model has such places.
  [[nodiscard]] virtual std::optional<AtomId> named_atom(const std::string& /*name*/) const { return {}; }
  [[nodiscard]] virtual std::vector<Diagnostic> warnings() const { return {}; }
  [[nodiscard]] virtual CheckTerms terms() const { return {}; }
  /// Not null if the text lists its states and transitions, as those of model/lts/ with their resources.
  [[nodiscard]] virtual std::shared_ptr<const iolts::Automaton> explicit_automaton() const { return nullptr; }
  /// Why a search for this request, in a checkpoint of revision 1, may have missed a violation. It completes
  /// "the search ...", and is empty if that search is sound.
  [[nodiscard]] virtual std::string flaw_of_first_revision(const Request& /*request*/) const { return {}; }
};

/// A formula over the specification's atoms, in the user's words.
[[nodiscard]] std::string text_of(logic::Formula formula, const Specification& specification);

/// Names for Specification::named_atom().
namespace standard_atom {
inline constexpr const char* accepting = "@accept";   ///< some process is at an `accept` label
inline constexpr const char* progress = "@progress";  ///< some process is at a `progress` label
inline constexpr const char* may_stop = "@end";       ///< every process has finished or is at an `end` label
}  // namespace standard_atom

/// An option that belongs to a language. Every command that reads a model takes it, and refuses it for
/// other languages. It may repeat.
struct Setting {
  std::string option;      ///< "--wsdl"
  std::string value_name;  ///< "FILE"; empty for a flag
  std::string help;
};

/// An input language. Both functions throw InputError.
struct Language {
  std::string name;
  std::vector<std::string> extensions;  ///< in lower case, with the dot
  Sources (*read)(const ReadOptions&);
  std::unique_ptr<Specification> (*load)(const Sources&);
  std::vector<Setting> settings;
  /// Only then do `-D`, `-I` and `--allow-c` apply.
  bool is_preprocessed = false;
  /// Its edges have labels of their own. Otherwise they carry only the events that a Request names.
  bool has_labels = true;
};

/// Language::read for a model that is one text file.
[[nodiscard]] Sources read_single_file(const ReadOptions& options);

}  // namespace trawl
