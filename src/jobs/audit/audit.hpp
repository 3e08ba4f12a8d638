#pragma once

#include "jobs/check/language_checks.hpp"

namespace trawl::audit {

/// The OutsideText::owner of an audit file. Its expressions come to the language as conditions.
inline constexpr const char* attachment_owner = "audit";

/// Collective. `check`, with the seven requirements as the model's own checks. `file` may be empty.
[[nodiscard]] int run_audit(Session& session, CheckOptions options, const std::string& file, bool quotient);

/// Whether the model was read for an audit, and then the checks that it has.
[[nodiscard]] bool is_audited(const LoadedModel& model);
[[nodiscard]] const LanguageChecks& audit_checks();

}  // namespace trawl::audit
