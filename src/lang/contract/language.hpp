#pragma once

#include "lang/contract/model.hpp"
#include "model/specification.hpp"

namespace trawl::contract {

[[nodiscard]] const Language& language();

class ContractSpecification : public Specification {
 public:
  ContractSpecification(FiniteContract graph, Timing times) : finite(std::move(graph)), timing(times) {}

  [[nodiscard]] std::unique_ptr<Model> build(const Request& request) const override;
  [[nodiscard]] std::vector<Property> properties() const override {
    return finite.text->properties.properties();
  }
  [[nodiscard]] std::vector<std::string> atoms() const override;
  [[nodiscard]] std::optional<AtomId> named_atom(const std::string& name) const override {
    return finite.text->properties.named_atom(name);
  }

  /// An atom for a further leaf.
  [[nodiscard]] logic::Formula add_leaf(Leaf leaf);
  [[nodiscard]] const Contract& contract() const { return finite.contract(); }

  FiniteContract finite;
  Timing timing;
  /// Termination asks only that an end stays within reach.
  bool may_repeat = false;
};

/// Null for another language.
[[nodiscard]] inline const ContractSpecification* as_contract(const Specification& specification) {
  return dynamic_cast<const ContractSpecification*>(&specification);
}

}  // namespace trawl::contract
