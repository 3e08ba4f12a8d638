#pragma once

#include <memory>
#include <string>

namespace trawl::bpel {

/// Z3, spoken to in SMT-LIB. Its library is loaded by the first Solver, because linking it would slow the
/// start of every run. The constructor throws std::runtime_error if it is not installed.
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
