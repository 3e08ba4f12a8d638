#pragma once

#include "lang/bpel/values/formulas.hpp"
#include "lang/bpel/values/solver.hpp"

namespace trawl::bpel {

/// Asks the solver for values of some fields that make their atoms true and false in a new way.
class ClassFinder {
 public:
  ClassFinder(const std::vector<std::size_t>& fields, const std::vector<SimpleType>& types,
              const std::vector<XPathTree>& atoms);

  void exclude(const std::vector<bool>& truths);
  /// Some readings of the solver's answer, each with a value for each field. They may be in a known class all
  /// the same. Empty if there is no other class, and nothing if the solver cannot tell.
  [[nodiscard]] std::optional<std::vector<std::vector<std::string>>> propose();

 private:
  std::vector<std::vector<std::string>> read_model(std::string& same_again);
  std::string value_of(const std::string& term);

  Solver solver_;
  std::vector<Formulas::Unknowns> unknowns_;
  std::size_t atoms_;
  bool has_texts_;
  bool is_broken_ = false;
};

}  // namespace trawl::bpel
