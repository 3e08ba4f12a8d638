#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace trawl {

/// A shared library that few runs need. Linking it would slow the start of all the others.
class LateLibrary {
 public:
  /// It stays loaded. Throws std::runtime_error.
  explicit LateLibrary(const char* path) : handle_(dlopen(path, RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr)
      throw std::runtime_error(std::string("this model needs ") + path + ", which cannot be loaded");
  }

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

 private:
  void* handle_;
};

/// A function that the library's header declares, with its type.
#define TRAWL_LATE(library, function) (library).find<decltype(function)>(#function)

}  // namespace trawl
