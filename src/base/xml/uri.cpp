#include "base/xml/uri.hpp"

#include <libxml/uri.h>

namespace trawl::xml {

std::string unescaped_uri(const std::string& uri) {
  std::string buffer(uri.size() + 1, '\0');
  return xmlURIUnescapeString(uri.c_str(), 0, buffer.data());
}

}  // namespace trawl::xml
