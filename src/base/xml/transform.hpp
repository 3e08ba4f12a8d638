// XSLT 1.0.

#pragma once

#include <map>

#include "base/xml/path.hpp"

namespace trawl::xml {

/// The text of each style sheet, by its normal path.
using StyleSheets = std::map<std::string, std::string>;

struct Transformed {
  std::string text;
  bool is_element = false;
};

/// A style sheet runs for too long, reads another file, or needs XSLT 2.0. So its result is not known.
struct Unfinished {};

/// Applies the style sheet of that name. It can read the others, and no file, and it can write none. Throws
/// PathError if it is at fault, and Unfinished.
[[nodiscard]] Transformed transform(const StyleSheets& sheets, const std::string& name, Element source,
                                    const std::vector<std::pair<std::string, PathResult>>& parameters);

}  // namespace trawl::xml
