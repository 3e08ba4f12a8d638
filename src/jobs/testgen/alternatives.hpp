#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "jobs/testgen/alphabet.hpp"
#include "model/lts/configurations.hpp"

namespace trawl::testgen {

/// Writes the steps of traces with what else the model may do at each, for one thread. It follows the set of
/// configurations along the trace, and remembers the sets that it has seen.
class AlternativesTracker {
 public:
  /// From the first set with more than System::max_closure members on, the alternatives are marked as
  /// unknown.
  AlternativesTracker(const iolts::System& system, const Alphabet& alphabet,
                      std::optional<iolts::Relation> relation)
      : graph_(system), alphabet_(alphabet), relation_(relation) {}

  /// Appends each step with a comma, unless `steps` is null. Returns suite::closing_step() until the next
  /// call, or nothing if some alternatives are unknown.
  std::optional<std::string_view> follow(std::string_view trace, std::string* steps);

 private:
  struct Onward {
    std::uint32_t letter;
    std::uint32_t set;
    const std::string* step;
  };
  /// Its steps are a range of `onward_`.
  struct KnownSet {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::uint32_t closing = 0;  ///< in `closings_`
    enum class Status : std::uint8_t { unexpanded, expanded, too_large } status = Status::unexpanded;
  };
  /// The steps of all the sets that can do the same, by their place among the set's steps.
  using Menu = std::vector<std::pair<std::uint32_t, std::string>>;

  std::uint32_t number_of(std::string_view members);
  void forget_all_but(std::uint32_t& set);
  void expand(std::uint32_t set);
  /// Expands the set if need be, which may renumber it. False if it is too large.
  bool visit(std::uint32_t& set);
  const Menu& menu_of(const std::vector<iolts::Configurations::Step>& steps);

  iolts::Configurations graph_;
  const Alphabet& alphabet_;
  std::optional<iolts::Relation> relation_;
  std::string initial_;
  iolts::StringTable members_, closings_;
  std::vector<KnownSet> sets_;
  std::vector<Onward> onward_;
  std::map<std::vector<iolts::Configurations::SymbolId>, Menu> menus_;
  std::size_t menu_bytes_ = 0;
};

}  // namespace trawl::testgen
