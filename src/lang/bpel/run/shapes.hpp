#pragma once

#include "lang/bpel/run/domains.hpp"

namespace trawl::bpel {

/// What a value of each part looks like. The leaves get their names and types, and the values of
/// enumerations.
class Shapes {
 public:
  explicit Shapes(const Project& project);

  /// From its schema, or else from the paths by which the processes reach into it.
  [[nodiscard]] Domains::Form of(const Variable& variable, const Part& part) const;

 private:
  struct Guess {
    std::map<QualifiedName, Guess> children;
    bool is_boolean = false;
  };

  void learn(const Process& process, const Selection& selection,
             const std::vector<QualifiedName>& further = {});
  void learn(const Process& process, const Expression& expression);
  static std::string write(const QualifiedName& name, const Guess& guess, std::string_view outer_space,
                           std::vector<Domains::Leaf>& leaves);

  const Definitions& definitions_;
  std::map<std::string, Guess> guesses_;
};

}  // namespace trawl::bpel
