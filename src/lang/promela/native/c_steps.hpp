#pragma once

#include <string>

#include "lang/promela/native/generate.hpp"

// C for single steps, in the setting of c_expressions.hpp.
namespace trawl::promela {

[[nodiscard]] inline bool marks_coverage(const System& system) {
  return system.request.coverage || is_large(system);
}

/// What a test of a step's executability gives.
namespace verdict_in_c {
inline constexpr int blocked = 0;
inline constexpr int executable = 1;
inline constexpr int error = 2;
inline constexpr int offer = 3;  ///< a rendezvous send, which depends on its partners
}  // namespace verdict_in_c

class CStep {
 public:
  CStep(const System& system, Id id)
      : system_(system), program_(system.program), id_(id), step_(program_.steps[id]) {}

  /// Whether test() is more than a guard that cannot fail.
  [[nodiscard]] bool needs_test_function() const;
  /// A function's body, which returns a verdict_in_c.
  [[nodiscard]] std::string test() const;
  /// A body that tells whether the receive takes the offer `o`: a verdict_in_c.
  [[nodiscard]] std::string test_offer() const;
  /// Statements that declare the tw_Offer `o` of a rendezvous send, or return 0 if nobody can be listening.
  [[nodiscard]] std::string make_offer(const std::string& sent_function,
                                       const std::string& settle_function) const;

  /// Statements for the effect on `s`. A `merged` step jumps to `fail` before it writes anything, also on a
  /// false assertion. A receive is only taken from its buffer, into `v`; see deliver().
  [[nodiscard]] std::string effect(bool merged, const std::string& spawn_function) const;
  /// Statements that store the message `v`.
  [[nodiscard]] std::string deliver() const;
  /// Statements that move the process to the step's target.
  [[nodiscard]] std::string arrive() const;

 private:
  [[nodiscard]] std::string value(const Expr& expr) const;
  [[nodiscard]] std::size_t arity() const;
  [[nodiscard]] std::string search(const std::string& found) const;
  [[nodiscard]] std::string send() const;
  [[nodiscard]] std::string receive() const;

  const System& system_;
  const Program& program_;
  Id id_;
  const Step& step_;
};

[[nodiscard]] std::string c_store(const System& system, const Store& store, const std::string& value,
                                  Id proctype);
[[nodiscard]] std::string c_resets(const Program& program, std::span<const Slot> slots);
/// Statements that put the process at a point that is not inside a d_step.
[[nodiscard]] std::string c_stand_at(const System& system, Id point);

}  // namespace trawl::promela
