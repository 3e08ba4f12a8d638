#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trawl/description.hpp"
#include "trawl/successors.hpp"

namespace trawl {

/// What Stepper::expand() found, beside the edges.
enum class Expansion : std::uint8_t {
  complete,    ///< at least one edge, and there are no others
  partial,     ///< an ample subset of the edges; Stepper::expand_rest() gives the others
  proper_end,  ///< no edge, and stopping here is right
  deadlock,    ///< no edge, and stopping here is a fault
  dead_end,    ///< no edge, because a claim or observer cannot follow; no fault and no end of a run
};

class FactoredStepper;

/// One thread's way through a model: all that a search may know about it. Claims and observers wrap one
/// Stepper in another. The states passed in must not lie in the buffer that is being written.
class Stepper {
 public:
  virtual ~Stepper() = default;

  /// One edge per initial state. An edge without a target means that starting the model fails.
  virtual void initial_states(Successors& out) = 0;
  /// Same state, same edges, same order, on every rank: a trace is only a list of indices to replay.
  virtual Expansion expand(StateView state, Successors& out) = 0;
  /// The edges that a partial expansion left out. Their indices follow on from the ample ones. A search must
  /// ask for them unless an ample successor is new to the next level, or it could ignore a step for ever.
  virtual void expand_rest(StateView /*state*/, Successors& /*out*/) {}
  /// False if the state cannot lie on an accepting cycle. Saying so spares a search for cycles much work.
  virtual bool may_recur(StateView /*state*/) { return true; }

  /// Sets bit i of `values` to the truth of Request::atoms[i]. False if an atom has a run-time error.
  virtual bool evaluate(StateView /*state*/, std::span<std::uint64_t> /*values*/) { return true; }
  /// Reads and writes Request::variables[index].
  virtual std::int64_t read(StateView /*state*/, std::size_t /*index*/) { return 0; }
  virtual void write(std::span<std::byte> /*state*/, std::size_t /*index*/, std::int64_t /*value*/) {}

  /// With Request::coverage, a byte per entry of Model::statements(): not zero once this Stepper has
  /// executed it. The caller may clear it.
  virtual std::span<std::uint8_t> coverage() { return {}; }

  /// For trawl's own languages: the same steps, in parts that a search can remember. Null if there are none.
  virtual FactoredStepper* factored() { return nullptr; }
};

/// A run: which initial state, then which edge of each state.
struct Path {
  std::uint32_t initial = 0;
  std::vector<std::uint32_t> choices;
  /// For an endless run, the index of the step where its cycle starts; choices.size() if the last state
  /// repeats.
  std::optional<std::uint32_t> loop;

  friend bool operator==(const Path&, const Path&) = default;
};

/// A piece of the source whose execution Stepper::coverage() records.
struct CoveredStatement {
  enum class Kind : std::uint8_t {
    ordinary,
    trivial,       ///< a jump, `skip` or `else`; not worth listing when unreached
    end,           ///< the end of a process's text
    must_not_run,  ///< such as `assert(false)`
    remark,        ///< no statement: if it is covered, a search's notes give its text
  };
  std::string process;
  Place place;
  std::string text;
  Kind kind = Kind::ordinary;
};

/// Compiled code for a model. One rank compiles source(), and every rank adopts the result.
class NativeCode {
 public:
  virtual ~NativeCode() = default;
  /// A C translation unit. It depends only on the model and its request.
  [[nodiscard]] virtual std::string source() const = 0;
  /// True if the model cannot take a step before adopt(): it has C code of its own.
  [[nodiscard]] virtual bool required() const = 0;
  /// Loads the shared object. Steppers that are at work on other threads switch to it at their next state.
  virtual void adopt(const std::string& shared_object_path) = 0;
};

/// Fixed facts that help a search. None changes a result.
struct ModelTraits {
  /// Steppers share data, so a rank may use only one at a time.
  bool single_threaded = false;
  /// Stepper::expand() may answer Expansion::partial.
  bool expands_partially = false;
  /// If each state stands for its orbit under a group of symmetries, the group's order, or "unknown".
  std::string symmetry = "1";
  /// The symmetries change the order of work within a step, and so what it has done before a run-time error.
  bool reorders_within_steps = false;
  /// The acceptance sets. A cycle is accepting if each of these bits is in the marks of one of its edges.
  /// Zero means that no cycle is.
  std::uint64_t acceptance = 0;
  /// Strong fairness, as Streett pairs: a cycle with one of these marks is accepting only if it also has the
  /// next higher mark. Either all edges of a state have such a mark, or none has.
  std::uint64_t requests = 0;
  /// If not zero, the mark on the edges of a state of which the model gives only an ample set.
  std::uint64_t ample_mark = 0;
  /// A cycle may consist of such edges alone, and put a step off for ever. A search that finds no violation
  /// has proved nothing unless it finds no such cycle either.
  bool may_put_off = false;
};

/// How the bytes of a state are arranged. A search packs states into short keys by listing the values that
/// it meets at each position, which works best if a position always means the same. No result depends on it.
struct StateLayout {
  /// So many bytes at the end of every state keep their meaning when the length changes.
  std::uint32_t suffix = 0;
  /// Optional: appends to `shape` whatever, beside the length, decides what each position means. A step that
  /// changes it must change the length too. Any thread may call it.
  std::function<void(StateView state, std::string& shape)> shape;
};

/// A state graph. It is immutable, and shared by all threads.
class Model {
 public:
  virtual ~Model() = default;

  /// Steppers and Describers must not outlive their Model.
  [[nodiscard]] virtual std::unique_ptr<Stepper> stepper() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Describer> describer() const = 0;
  [[nodiscard]] virtual ModelTraits traits() const { return {}; }
  [[nodiscard]] virtual std::vector<CoveredStatement> statements() const { return {}; }
  [[nodiscard]] virtual StateLayout layout() const { return {}; }

  /// The same run as a path of the model without reductions or abstraction, whose indices stay valid from
  /// version to version. Nothing if the run is spurious.
  [[nodiscard]] virtual std::optional<Path> confirm(const Path& path) const { return path; }

  /// Null if the model has nothing to compile.
  [[nodiscard]] virtual NativeCode* native_code() const { return nullptr; }
  /// For the user: the reductions that were turned off, and other consequences of the request.
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
};

}  // namespace trawl
