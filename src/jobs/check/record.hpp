#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "jobs/common/inputs.hpp"

// What a check leaves behind, so that its counterexamples can be replayed.

namespace trawl {

/// The "input" of a result: how its model was read.
[[nodiscard]] Json input_record(const LoadedModel& model);
/// Puts what `input` records in front of the options that the user gave. Throws JsonError.
void apply_input_record(const Json& input, ModelOptions& options);

/// Keeps the result in the cache, as its model's latest. False if that is not possible.
bool keep_as_latest(const Result& result);
/// The file with the model's latest result. Throws InputError if there is none.
[[nodiscard]] std::string latest_result_file(const std::string& model);
/// When it was last written or replayed.
[[nodiscard]] std::optional<std::filesystem::file_time_type> latest_result_time(const std::string& model);

/// Whether the user can mean this property by `name`. The safety properties also go by their kind.
[[nodiscard]] bool goes_by(const PropertyResult& property, const std::string& name);
/// "assertions, deadlock, p1"
[[nodiscard]] std::string names_of(const std::vector<PropertyResult>& properties);

}  // namespace trawl
