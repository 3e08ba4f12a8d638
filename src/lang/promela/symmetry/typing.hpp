#pragma once

#include <set>
#include <unordered_map>

#include "lang/promela/reduce/passes.hpp"
#include "lang/promela/symmetry/addresses.hpp"
#include "lang/promela/symmetry/roster.hpp"
#include "lang/promela/symmetry/sorts.hpp"

namespace trawl::promela::symmetry {

/// What a use of a sort asks of a Swap.
struct Demand {
  enum class Kind : std::uint8_t {
    stored,     ///< the values that change places can be kept
    subscript,  ///< both are inside an array of length `numbers[0]`, or neither is
    threshold,  ///< both are below `numbers[0]`, or neither is
    closed,     ///< both are among `numbers`, which are sorted, or neither is
  };
  Kind kind = Kind::stored;
  Sort sort;
  std::vector<std::int32_t> numbers;
  Obstacle otherwise;
};

/// Values of two sorts that must move together, such as a subscript and the channel that it selects.
struct Link {
  std::array<Sort, 2> sorts;
  std::vector<std::array<std::int32_t, 2>> values;  ///< one to one
};

struct SortedConstant {
  Sort sort;
  std::int32_t value = 0;
};

/// An expression that must mean the same when its constants are swapped.
struct Mention {
  const Expr* expr = nullptr;
  const Place* place = nullptr;
  std::vector<SortedConstant> constants;
};

/// The sorts of all that the settled steps and the property touch. A Swap that moves no frozen class, meets
/// the demands, follows the links and keeps the mentions maps each settled step to itself.
struct Typing {
  explicit Typing(const Program& program) : addresses(program) {}

  Addresses addresses;
  Sorts sorts;
  Sort frames = sorts.add();    ///< the positions of the processes in a state
  Sort channels = sorts.add();  ///< the numbers of channels
  std::map<Id, Sort> fields;
  std::map<Id, Sort> dimensions;
  std::set<Id> written_fields;
  std::vector<Sort> counters;  ///< of loops, while they run
  /// By channel number less one, and field.
  std::vector<std::vector<Sort>> messages;
  std::vector<Demand> demands;
  std::vector<Link> links;
  std::vector<Mention> mentions;
  std::unordered_map<const Expr*, SortedConstant> constants;
};

/// It points into `system`. Throws Obstacle.
[[nodiscard]] Typing infer_sorts(const System& system, const Roster& roster, const DeadValues& dead);

}  // namespace trawl::promela::symmetry
