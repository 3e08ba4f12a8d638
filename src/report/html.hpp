#pragma once

#include "report/result.hpp"

namespace trawl {

/// One page that needs no other file: the result's JSON and sources, and the scripts of page/ that show them.
[[nodiscard]] std::string html_report(const Result& result);

}  // namespace trawl
