#include "lang/promela/promela_model.hpp"

#include <fmt/core.h>

#include "lang/promela/ir/variable_uses.hpp"
#include "lang/promela/run/describer.hpp"
#include "lang/promela/run/factored_system.hpp"
#include "lang/promela/run/unreduce.hpp"
#include "lang/promela/symmetry/group.hpp"
#include "lang/promela/trail/translate.hpp"

namespace trawl::promela {
namespace {

CoveredStatement::Kind coverage_kind(const Program& program, const Step& step) {
  using Kind = CoveredStatement::Kind;
  if (program.proctypes[step.proctype].kind != Proctype::Kind::process) return Kind::trivial;
  if (step.kind == Step::Kind::removal) return Kind::end;
  if (step.kind == Step::Kind::assertion && step.values[0] == constant(0)) return Kind::must_not_run;
  if (step.kind != Step::Kind::condition || step.spawn || !step.guard.is_constant()) return Kind::ordinary;
  return step.guard.is_true() ? Kind::trivial : Kind::must_not_run;
}

class PromelaModel final : public Model, public abstraction::AnalysedVariables, public TrailTranslator {
 public:
  PromelaModel(std::shared_ptr<const Program> program, const Request& request)
      : written_(std::move(program)), system_(prepare(*written_, request)) {
    if (system_.request.reductions.partial_order) independence_ = find_independence(system_);
    if (request.symmetry) symmetry_ = symmetry::infer(system_);
    if (request.native || written_->has_c()) library_ = std::make_unique<NativeLibrary>(system_);
  }

  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override {
    auto stepper = std::make_unique<SystemStepper>(system_, library_.get(), independence_.get());
    if (!symmetry_.group) return stepper;
    return quotient_stepper(std::move(stepper), symmetry::canonicaliser(*symmetry_.group));
  }

  [[nodiscard]] std::unique_ptr<Describer> describer() const override {
    return std::make_unique<SystemDescriber>(system_, independence_.get());
  }

  [[nodiscard]] ModelTraits traits() const override {
    const Program& program = system_.program;
    ModelTraits traits{.single_threaded = program.has_c(),
                       .expands_partially = independence_ != nullptr && !system_.request.cycles};
    traits.ample_mark = ample_mark(system_, independence_.get());
    traits.may_put_off = independence_ != nullptr && may_put_off(*independence_);
    for (const Point& point : program.points)
      if (point.proctype == system_.claim && (point.marks & mark::accept) != 0) traits.acceptance = 1;
    if (symmetry_.group) {
      traits.symmetry = symmetry_.group->order;
      traits.reorders_within_steps = symmetry_.group->reorders_turns;
    }
    return traits;
  }

  [[nodiscard]] StateLayout layout() const override { return state_layout(system_); }

  [[nodiscard]] std::vector<CoveredStatement> statements() const override {
    std::vector<CoveredStatement> list;
    for (const Step& step : written_->steps)
      list.push_back(
          {written_->proctypes[step.proctype].name, step.place, step.text, coverage_kind(*written_, step)});
    return list;
  }

  [[nodiscard]] std::optional<Path> confirm(const Path& path) const override {
    if (!symmetry_.group) return unreduced(path, independence_.get());
    // A real state need not have the ample set of its representative.
    SystemStepper real(system_, nullptr, nullptr);
    const std::optional<Path> lifted =
        lift(path, *stepper(), real, *symmetry::canonicaliser(*symmetry_.group));
    return lifted ? unreduced(*lifted, nullptr) : std::nullopt;
  }

  [[nodiscard]] std::optional<abstraction::Sensitivity> sensitivity(std::size_t index) const override {
    if (system_.request.reductions != Reductions{} || !system_.changes.empty()) return {};
    return sensitivity_to(system_.program, system_.variables[index].load, system_.request.events.prints);
  }

  [[nodiscard]] NativeCode* native_code() const override { return library_.get(); }
  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = system_.notes;
    notes.insert(notes.end(), symmetry_.notes.begin(), symmetry_.notes.end());
    for (const auto& [file, line] : system_.abandoned->places())
      notes.push_back(
          fmt::format("the atomic or d_step at {}:{} was still running when it was given up", file, line));
    return notes;
  }

  [[nodiscard]] SpinTrail trail_of(const Path& path, const std::string& property,
                                   const Sources& sources) const override {
    return write_trail(system_, path, property, sources);
  }
  [[nodiscard]] std::string claim_of(const SpinTrail& trail, const Sources& sources) const override {
    if (!trail.claim) return {};
    const SpinTable table(sources, SpinTable::Merging::off);
    const auto claim = table.automata().find(*trail.claim);
    return claim == table.automata().end() ? "" : claim->second.name;
  }
  [[nodiscard]] Path path_of(const SpinTrail& trail, const Sources& sources) const override {
    return read_trail(system_, trail, sources);
  }
  void require_spin(const Sources& sources) const override {
    (void)SpinTable(sources, SpinTable::Merging::off);
  }

 private:
  [[nodiscard]] std::optional<Path> unreduced(const Path& path, const Independence* independence) const {
    const Reductions& reductions = system_.request.reductions;
    // Beside a claim or C, dead values are dropped only where that keeps the edges.
    const bool keeps_edges = !reductions.merging && !reductions.partial_order &&
                             (!reductions.dead_values || system_.claim != none || written_->has_c());
    return keeps_edges ? path : unreduce(path, system_, independence, plain_system());
  }

  [[nodiscard]] System plain_system() const {
    if (!written_->has_c()) {
      Request request = system_.request;
      request.reductions = {};
      return prepare(*written_, request);
    }
    // The compiled C fits this layout only.
    System plain = system_;
    for (Point& point : plain.program.points) point.transient = point.vanishes = false;
    return plain;
  }

  std::shared_ptr<const Program> written_;
  System system_;
  std::shared_ptr<const Independence> independence_;
  symmetry::Inference symmetry_;
  std::unique_ptr<NativeLibrary> library_;
};

}  // namespace

std::unique_ptr<Model> make_model(std::shared_ptr<const Program> program, const Request& request) {
  return std::make_unique<PromelaModel>(std::move(program), request);
}

}  // namespace trawl::promela
