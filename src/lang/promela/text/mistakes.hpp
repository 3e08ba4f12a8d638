#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/source.hpp"

namespace trawl::promela {

inline constexpr std::size_t most_warnings = 100;

/// Thrown where work cannot go on because of a mistake that has been noted already.
struct Consequence {};

/// What `work` throws about the input. A PastLimit passes through.
template <class Work>
[[nodiscard]] std::optional<Diagnostic> mistake_in(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const PastLimit&) {
    throw;
  } catch (const InputError& error) {
    return error.diagnostic();
  }
}

/// The mistakes of one reading. The parser and the lowering go on after each, and leave out what may only
/// follow from an earlier one.
class Mistakes {
 public:
  /// Keeps one for each place, however often an inline repeats it. Throws PastLimit if there are too many.
  void note(Diagnostic mistake);
  /// Counts a part of the text that was given up because of an earlier mistake.
  void note_consequence();
  [[nodiscard]] bool empty() const noexcept { return found_.empty(); }
  /// Rises with each call of the two above.
  [[nodiscard]] std::size_t failures() const noexcept { return failures_; }

  /// The name stands in text that was skipped, which may have declared it.
  void excuse(std::string_view name) { excused_.insert(name); }
  [[nodiscard]] bool excuses(std::string_view name) const { return excused_.contains(name); }

  /// note(), for the first use of a name that does not exist.
  void note_unknown(std::string_view name, Diagnostic mistake);
  /// Whether note_unknown() has had this name. If so, its message will list this place too.
  [[nodiscard]] bool add_use_of_unknown(std::string_view name, const Place& place);

  /// Throws them all as one InputError, in the order of the text, and after them `last` if it is given.
  [[noreturn]] void refuse(const SourceMap& sources, std::vector<Diagnostic> warnings,
                           const PastLimit* last = nullptr) const;

 private:
  struct Mistake {
    Diagnostic diagnostic;
    std::vector<Place> further_uses;
  };
  std::vector<Mistake> found_;
  std::unordered_map<std::string_view, std::size_t> unknown_names_;
  std::unordered_set<std::string_view> excused_;
  std::size_t failures_ = 0;
};

}  // namespace trawl::promela
