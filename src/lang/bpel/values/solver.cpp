#include "lang/bpel/values/solver.hpp"

#include <z3.h>

#include "base/late_library.hpp"

namespace trawl::bpel {
namespace {

const LateLibrary& z3() {
  static const LateLibrary library(TRAWL_Z3_LIBRARY);
  return library;
}

}  // namespace

Solver::Solver() {
  Z3_config settings = TRAWL_LATE(z3(), Z3_mk_config)();
  context_ = TRAWL_LATE(z3(), Z3_mk_context)(settings);
  TRAWL_LATE(z3(), Z3_del_config)(settings);
  // Without a handler an error is part of what is printed. The default one ends the program.
  TRAWL_LATE(z3(), Z3_set_error_handler)(static_cast<Z3_context>(context_), nullptr);
}

Solver::~Solver() { TRAWL_LATE(z3(), Z3_del_context)(static_cast<Z3_context>(context_)); }

std::string Solver::run(const std::string& commands) {
  return TRAWL_LATE(z3(), Z3_eval_smtlib2_string)(static_cast<Z3_context>(context_), commands.c_str());
}

}  // namespace trawl::bpel
