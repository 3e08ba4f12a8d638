#pragma once

#include "jobs/audit/inquiries.hpp"

namespace trawl::audit {

/// The searches of one audit. They are collective.
class Auditor {
 public:
  Auditor(const CheckContext& context, AuditFile file, bool quotient);
  Auditor(const Auditor&) = delete;
  Auditor& operator=(const Auditor&) = delete;

  /// Throws InputError for classes that are no partition, or on which an atom is seen to vary.
  void require_sound_abstraction() const;
  [[nodiscard]] bool is_declared(const std::string& requirement) const;

  /// Assertions, errors, deadlock and reachability.
  [[nodiscard]] Outcome decide_safety() const;
  [[nodiscard]] Outcome decide_requirement(const std::string& name) const;
  [[nodiscard]] Outcome decide_formula(const TemporalCheck& check) const;

  /// As LanguageChecks::trace_model() and judge_own_run().
  [[nodiscard]] std::shared_ptr<const Model> model_of(const PropertyResult& stored) const;
  [[nodiscard]] std::optional<PropertyResult> judge_stored(PropertyResult stored) const;

 private:
  using Search = std::function<Outcome(const CheckContext&)>;
  /// Runs a search on the model, or on its abstraction. `open` stands in if that cannot be built.
  [[nodiscard]] Outcome run_on(const Recipe& model, const CheckOptions& options,
                               std::vector<PropertyResult> open, const Search& search) const;
  [[nodiscard]] std::unique_ptr<Model> abstracted(const Recipe& model, Request request) const;
  [[nodiscard]] Outcome decide(const Inquiry& inquiry) const;
  void shorten(PropertyResult& property) const;
  void judge_reachability(Outcome& outcome) const;
  [[nodiscard]] const Inquiry* inquiry_for(const PropertyResult& stored) const;

  const CheckContext& context_;
  AuditFile file_;
  bool quotient_;
  Recipe concrete_;
  std::vector<Inquiry> inquiries_;
};

}  // namespace trawl::audit
