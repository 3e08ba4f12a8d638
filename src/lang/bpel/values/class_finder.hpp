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
  /// For each field, some readings of the solver's answer. They may be in a known class all the same. Empty
  /// if there is no other class, and nothing if the solver cannot tell.
  [[nodiscard]] std::optional<std::vector<std::vector<std::string>>> propose();

 private:
  std::vector<std::vector<std::string>> read_model(std::string& same_again);
  std::string value_of(const std::string& term);
  double number_in(const Formulas::Number& number);

  Solver solver_;
  std::vector<Formulas::Unknowns> unknowns_;
  std::string unwanted_;  ///< assertions against answers that were given, and may yet be the only ones
  std::size_t atoms_;
  /// A number may stand for texts that are not alike to the atoms or to its type.
  bool has_texts_ = false;
  bool is_broken_ = false;
};

}  // namespace trawl::bpel
