#pragma once

#include "report/envelope.hpp"

namespace trawl {

/// One page that needs no other file: the result's JSON and sources, and the scripts of page/ that show them.
void write_html_report(const Result& result, const TextSink& sink, const Hurry& hurry = {});

}  // namespace trawl
