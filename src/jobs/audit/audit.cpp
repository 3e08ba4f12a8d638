#include "jobs/audit/audit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "jobs/audit/auditor.hpp"
#include "jobs/check/check.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/toolkit.hpp"

namespace trawl::audit {
namespace {

constexpr const char* quotient_name = "quotient";

const OutsideText* audit_text(const LoadedModel& model) {
  const std::vector<OutsideText>& outside = model.sources.options.outside;
  const auto found = std::ranges::find(outside, attachment_owner, &OutsideText::owner);
  return found == outside.end() ? nullptr : &*found;
}

std::shared_ptr<const Auditor> auditor_for(const CheckContext& context) {
  const OutsideText& text = *audit_text(context.model);
  return std::make_shared<const Auditor>(context, parse_audit_file(text.origin, text.text),
                                         text.name == quotient_name);
}

class AuditChecks : public LanguageChecks {
 public:
  std::vector<PlannedSearch> plan(const CheckContext& context) const override {
    const std::shared_ptr<const Auditor> auditor = auditor_for(context);
    auditor->require_sound_abstraction();
    std::vector<PlannedSearch> all{{.name = "safety",
                                    .properties = safety_properties(context.options),
                                    .run = [auditor] { return auditor->decide_safety(); },
                                    .is_safety = true}};
    all.front().properties.push_back({.kind = requirement::reachability, .name = requirement::reachability});
    for (const char* const name : requirement::all)
      if (auditor->is_declared(name))
        all.push_back({name, {{.kind = name, .name = name}}, [auditor, name] {
                         return auditor->decide_requirement(name);
                       }});
    return all;
  }

  Outcome decide_temporal(const TemporalCheck& check, const CheckContext& context) const override {
    return auditor_for(context)->decide_formula(check);
  }

  std::shared_ptr<const Model> trace_model(const CheckContext& context,
                                           PropertyResult stored) const override {
    return auditor_for(context)->model_of(stored);
  }

  std::optional<PropertyResult> judge_own_run(const CheckContext& context,
                                              const PropertyResult& stored) const override {
    return auditor_for(context)->judge_stored(stored);
  }
};

}  // namespace

bool is_audited(const LoadedModel& model) { return audit_text(model) != nullptr; }

const LanguageChecks& audit_checks() {
  static const AuditChecks checks;
  return checks;
}

int run_audit(Session& session, CheckOptions options, const std::string& file, bool quotient) {
  const std::string& path = options.model.read.paths.at(0);
  const Language& language = options.model.language != nullptr ? *options.model.language : language_of(path);
  const Toolkit& toolkit = toolkit_of(language);
  options.selection.everything = true;
  if (toolkit.audit == AuditStyle::own_checks) {
    if (!file.empty() || quotient)
      throw InputError(toolkit.title + " holds its own declarations, and takes no audit file");
    return run_check(session, options);
  }
  if (toolkit.audit == AuditStyle::refused)
    throw InputError(fmt::format(
        "audit takes {}, and this file's language is {}",
        titles_of([](const Toolkit& kit) { return kit.audit != AuditStyle::refused; }), language.name));
  const std::string text =
      session.on_root([&] { return file.empty() ? "" : read_text_file(file, largest_audit_file); });
  const AuditFile declared = parse_audit_file(file, text);
  if (quotient && declared.partition.empty())
    throw InputError("--quotient needs an `abstract` line in the audit file");
  std::vector<OutsideText>& outside = options.model.read.outside;
  outside = declared.outside_texts(options.selection.invariants.size());
  outside.push_back(OutsideText::attach(attachment_owner, quotient ? quotient_name : "audit", text, file));
  return run_check(session, options);
}

}  // namespace trawl::audit
