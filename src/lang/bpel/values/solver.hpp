#pragma once

#include <string>

namespace trawl::bpel {

/// Z3, spoken to in SMT-LIB. The first Solver loads its library, and throws std::runtime_error if it cannot.
class Solver {
 public:
  Solver();
  ~Solver();
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// Returns what the commands print.
  std::string run(const std::string& commands);

 private:
  void* context_;
};

}  // namespace trawl::bpel
