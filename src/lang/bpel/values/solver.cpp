#include "lang/bpel/values/solver.hpp"

#include <dlfcn.h>
#include <z3.h>

#include <stdexcept>

namespace trawl::bpel {
namespace {

template <class Function>
Function* z3_function(const char* name) {
  static void* const library = dlopen(TRAWL_Z3_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr)
    throw std::runtime_error("these conditions need the solver Z3, and " TRAWL_Z3_LIBRARY
                             " cannot be loaded");
  return reinterpret_cast<Function*>(dlsym(library, name));
}

#define TRAWL_Z3(name) z3_function<decltype(name)>(#name)

}  // namespace

Solver::Solver() {
  Z3_config settings = TRAWL_Z3(Z3_mk_config)();
  context_ = TRAWL_Z3(Z3_mk_context)(settings);
  TRAWL_Z3(Z3_del_config)(settings);
  // Without a handler an error is part of what is printed. The default one ends the program.
  TRAWL_Z3(Z3_set_error_handler)(static_cast<Z3_context>(context_), nullptr);
}

Solver::~Solver() { TRAWL_Z3(Z3_del_context)(static_cast<Z3_context>(context_)); }

std::string Solver::run(const std::string& commands) {
  return TRAWL_Z3(Z3_eval_smtlib2_string)(static_cast<Z3_context>(context_), commands.c_str());
}

}  // namespace trawl::bpel
