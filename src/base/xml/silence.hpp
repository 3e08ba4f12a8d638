#pragma once

#include <libxml/globals.h>
#include <libxml/xmlerror.h>

namespace trawl::xml {

/// While it lives, libxml2 prints nothing for this thread. Parts of it have no other way to report an error.
class Silence {
 public:
  Silence() : handler_(xmlGenericError), context_(xmlGenericErrorContext) {
    xmlSetGenericErrorFunc(nullptr, ignore);
  }
  ~Silence() { xmlSetGenericErrorFunc(context_, handler_); }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;

  // NOLINTNEXTLINE(cert-dcl50-cpp): the library's type of handler
  static void ignore(void* /*context*/, const char* /*format*/, ...) {}

 private:
  xmlGenericErrorFunc handler_;
  void* context_;
};

}  // namespace trawl::xml
