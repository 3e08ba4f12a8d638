#pragma once

#include <cstdint>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/lts/string_table.hpp"
#include "model/lts/symbol.hpp"
#include "model/lts/system.hpp"

namespace trawl::iolts {

/// An assertion of the model fails, or it has a run-time error.
class ModelFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// More configurations lie between two visible steps than System::max_closure allows.
class ClosureTooLarge : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The part of a System that one thread has looked at, with sets of its configurations. A transition with
/// several events is split, so a configuration is a state or a point between two such events.
///
/// Ids depend on what was asked before. Only bytes() and encode() mean the same on other threads and ranks.
/// Whatever follows moves may throw ModelFailure, ClosureTooLarge and ArithmeticError.
class Configurations {
 public:
  using Id = std::uint32_t;
  using SymbolId = std::uint32_t;
  using Set = std::vector<Id>;
  static constexpr SymbolId silent = 0;
  static constexpr std::uint32_t no_choice = UINT32_MAX;

  struct Move {
    SymbolId symbol = silent;
    Id target = 0;
    std::uint32_t choice = no_choice;  ///< the model's edge; none after the first event of a transition
    std::uint32_t exchange = 0;        ///< for a silent move, 1 + its place in the menu; 0 for `tau`
  };

  /// A visible step of a set.
  struct Step {
    SymbolId symbol = silent;
    Set targets;  ///< directly after the step: not closed
  };

  /// The configurations that `tau` leads round in a circle; mostly one.
  struct Circle {
    bool settled = true;           ///< no `tau` leaves it
    bool quiescent = true;         ///< settled, and without outputs
    std::vector<SymbolId> inputs;  ///< sorted
  };

  enum class Silence : std::uint8_t { with_exchanges, tau_only };

  /// The system must outlive it.
  explicit Configurations(const System& system);

  [[nodiscard]] const System& system() const noexcept { return system_; }
  /// A move to each initial configuration.
  [[nodiscard]] std::vector<Move> starts();
  [[nodiscard]] Set initial();
  /// The view lasts until trim().
  [[nodiscard]] std::span<const Move> moves(Id id);
  /// A run may end here: the state has no edge, and nothing but the model has kept it from having one.
  [[nodiscard]] bool is_end(Id id);
  [[nodiscard]] Id id_of(StateView state) { return intern(state, 0, 0); }
  /// Between events, the state that the transition started from.
  [[nodiscard]] StateView state(Id id) const;
  [[nodiscard]] bool is_between_events(Id id) const;

  /// The set, and then breadth first all that silent moves reach from it.
  [[nodiscard]] Set closure(const Set& set, Silence silence = Silence::with_exchanges);
  /// The visible moves of a closed set, in the order of their symbols' bytes.
  [[nodiscard]] std::vector<Step> steps(const Set& closed, bool with_quiescence);
  /// Requires a member of a closure. The reference lasts until trim().
  [[nodiscard]] const Circle& circle(Id id);
  /// Sorted, and without repeats; none for Relation::ioco.
  [[nodiscard]] std::vector<Value> values(const Set& set, Relation relation) const;
  /// The value at an observation that leads here.
  [[nodiscard]] Value value(Id id, Relation relation) const { return system_.value(state(id), relation); }

  [[nodiscard]] SymbolId symbol_id(std::string_view bytes) { return symbols_.number_of(bytes); }
  [[nodiscard]] SymbolId delta() const noexcept { return delta_; }
  [[nodiscard]] std::string_view symbol_bytes(SymbolId id) const { return symbols_[id]; }
  [[nodiscard]] Symbol symbol(SymbolId id) const { return Symbol::decode(symbols_[id]); }

  [[nodiscard]] std::string_view bytes(Id id) const { return names_[id]; }
  /// Appends the set's canonical form: its members in order, each as its difference from the one before.
  void encode(Set set, std::string& out) const;
  /// Takes a set from the front of `in`.
  [[nodiscard]] Set decode(std::string_view& in);

  /// Forgets all configurations if they have come to take much memory, and then answers true: Ids are void,
  /// but for those in `kept`, which it renews. Symbols stay.
  bool trim(Set* kept = nullptr);

 private:
  static constexpr std::uint32_t no_circle = UINT32_MAX;

  struct Node {
    const Move* moves = nullptr;
    std::uint32_t move_count = 0;
    std::uint32_t circle = no_circle;
    std::uint64_t visit : 62 = 0;
    bool expanded : 1 = false;
    bool is_end : 1 = false;
  };

  Id intern(std::string_view bytes);
  Id intern(StateView state, std::uint32_t choice, std::uint32_t events_done);
  void expand(Id id);
  void set_moves(Id id, std::span<const Move> found);
  bool is_usable(const Edge& edge, const StateView* source, std::uint32_t choice) const;
  void find_circles(Id start);
  void add_circle(std::span<const Id> members);
  [[noreturn]] void give_up(const Set& closed) const;

  const System& system_;
  std::unique_ptr<Stepper> stepper_;
  Successors successors_;
  StringTable names_;
  std::vector<Node> nodes_;
  std::pmr::monotonic_buffer_resource move_arena_;
  std::vector<Move> found_moves_;
  StringTable symbols_;
  std::deque<Circle> circles_;
  SymbolId delta_ = silent;
  std::uint64_t visits_ = 0;
  std::size_t memory_ = 0;
  std::string scratch_;
};

[[nodiscard]] inline std::string_view as_text(StateView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
[[nodiscard]] inline StateView as_state(std::string_view text) { return std::as_bytes(std::span(text)); }

void append_number(std::string& out, std::uint64_t number);
/// Takes what append_number() wrote from the front of `in`.
[[nodiscard]] std::uint64_t take_number(std::string_view& in);

}  // namespace trawl::iolts
