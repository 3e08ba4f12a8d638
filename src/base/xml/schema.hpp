#pragma once

#include "base/xml/document.hpp"

struct _xmlSchema;

namespace trawl::xml {

/// Some schemas of XML Schema 1.0 as one. It may be shared between threads.
class Schema {
 public:
  /// From `schema` elements, whose imports and includes must be among them: nothing is loaded. Of two
  /// definitions of one name the first counts. Throws InputError, which has no place.
  explicit Schema(const std::vector<Element>& schemas);

  /// What is wrong with the element, or nothing. With a type, the element's own name does not matter.
  [[nodiscard]] std::optional<std::string> fault_in(const std::string& element,
                                                    const QualifiedName& type) const;

 private:
  std::shared_ptr<_xmlSchema> schema_;
};

}  // namespace trawl::xml
