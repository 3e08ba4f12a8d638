#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lang/promela/run/system.hpp"

namespace trawl::promela {

/// The C functions that walk through transitions. There is one per point or step and role, written only if
/// another names it; small functions keep the compiler's time in proportion to the model.
class CFunctions {
 public:
  enum class Role : char {
    expand = 'l',  ///< point: writes its edges from a state that it only reads; returns whether there are any
    trial = 'w',   ///< point: `expand` for transitions that may loop
    answer = 'r',  ///< point: writes the handshakes that its receives make with an offer
    go_on = 'a',   ///< point: continues the open edge, with control kept
    settle = 'm',  ///< point: takes merged steps in place
    d_step = 'p',  ///< a d_step's first point: continues the open edge from any of its points
    test = 'g',    ///< step: a verdict_in_c
    listen = 'k',  ///< step: a verdict_in_c for an offer
    offer = 'h',   ///< step: writes the handshakes of a send
    sent = 'x',    ///< step: moves a sender whose offer was taken
    take = 'e',    ///< step: executes it on the open edge, and goes on to close that
    deliver = 'd',  ///< step: the rest of `take` for a receive whose message is at hand
    spawn = 'n',    ///< proctype
  };

  explicit CFunctions(const System& system);

  /// The function's name. It will be part of definitions().
  std::string name(Role role, Id id);
  /// Call this before declarations().
  [[nodiscard]] std::string definitions();
  [[nodiscard]] const std::string& declarations() const noexcept { return declarations_; }

 private:
  std::string body(Role role, Id id);
  std::string expand(Id point);
  std::string gate(const Point& point) const;
  std::string take_copy(Id step);
  std::string answer(Id point);
  std::string go_on(Id point);
  std::string settle(Id point);
  std::string d_step(Id first_point);
  std::string spawn(Id proctype) const;
  /// The step's effect and arrival, for a step that is not answering an offer.
  std::string execution(Id step, bool merged);
  /// Statements that end a function after a step's arrival.
  std::string continuation(const Step& step);
  /// An expression that gives a verdict_in_c.
  std::string test(Id step);
  /// Statements that add up the options' verdicts in `open`, and leave an executable one's index in `pick`.
  std::string count_options(const Point& point);

  const System& system_;
  const Program& program_;
  /// Nothing reads where a process stands in the middle of its own transition.
  bool points_are_private_;
  std::map<Id, std::vector<Id>> d_step_points_;
  std::vector<bool> opens_d_step_;  ///< by point: a step from outside the d_step leads here
  std::vector<bool> offers_;        ///< by point: an option may offer a handshake
  std::set<std::pair<Role, Id>> named_;
  std::vector<std::pair<Role, Id>> unwritten_;
  std::string declarations_;
};

}  // namespace trawl::promela
