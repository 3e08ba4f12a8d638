#pragma once

#include <functional>
#include <string_view>

#include "report/result.hpp"

namespace trawl {

/// The "format" of every JSON result. It rises when a reader of the old one would misread the new.
inline constexpr int result_format = 1;

/// What a trace's steps hold.
enum class StepDetail : std::uint8_t { story, choice_only };

[[nodiscard]] Json envelope(const Result& result, StepDetail detail = StepDetail::story);
[[nodiscard]] Json to_json(const Trace& trace, StepDetail detail);
[[nodiscard]] Json to_json(const Diagnostic& diagnostic);

using TextSink = std::function<void(std::string_view text)>;
/// Asked now and then. Once it says true, the remaining steps have their choice, and no story.
using Hurry = std::function<bool()>;
/// envelope().indented(), piece by piece: no trace is held as text, however long it is.
void write_envelope(const Result& result, const TextSink& sink, const Hurry& hurry = {});

/// An envelope without the stories of its steps. Throws JsonError, also for a later format.
[[nodiscard]] Json parse_envelope(std::string_view text);
/// The inverse of envelope(), but for Trace::model and Result::extra. They throw JsonError.
[[nodiscard]] Result result_from(const Json& json);
[[nodiscard]] Diagnostic diagnostic_from(const Json& json);

}  // namespace trawl
