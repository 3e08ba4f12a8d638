#include "model/factored_product.hpp"

#include <cassert>

#include "model/wrapper.hpp"

namespace trawl {
namespace {

class FactoredProduct final : public FactoredStepper {
 public:
  FactoredProduct(const Product::Layout& layout, FactoredStepper& system, AutomatonReader& reader)
      : layout_(layout),
        system_(system),
        reader_(reader),
        edges_(128, std::size_t{32} << 10, [this](Successors&) { hand_over(); }) {
    assert(system.rules().actor_marks == 0 && "fairness is added by the outermost product");
  }

  [[nodiscard]] Rules rules() const override {
    const Ample ample = system_.rules().ample;
    return {.ample = ample == Ample::partial && !layout_.passes_partial ? Ample::never : ample,
            .has_watcher = true,
            .actor_shift = layout_.actor_shift,
            .actor_marks = layout_.actor_marks,
            .ample_mark = layout_.ample_mark,
            .symmetry = system_.rules().symmetry,
            .watcher_control = system_.rules().watcher_control};
  }
  bool is_native() override { return system_.is_native(); }
  std::vector<Control> controls(StateView state) override { return system_.controls(own(state)); }
  std::uint32_t parts(StateView state, std::uint32_t actor) override {
    return system_.parts(own(state), actor);
  }
  bool may_be_ample(StateView state, std::uint32_t actor) override {
    return system_.may_be_ample(own(state), actor);
  }
  std::optional<ColumnProgram> as_columns(StateView state, std::uint32_t actor, std::uint32_t part) override {
    return system_.as_columns(own(state), actor, part);
  }
  void record_into(TouchedBytes* touched) override { system_.record_into(touched_ = touched); }
  bool may_step(StateView state, std::uint32_t actor, std::uint32_t part) override {
    return system_.may_step(own(state), actor, part);
  }
  bool vetoes(StateView state, std::uint32_t actor, std::uint32_t other) override {
    return system_.vetoes(own(state), actor, other);
  }

  void steps(StateView state, std::uint32_t actor, std::optional<Parts> parts, Successors& out) override {
    if (layout_.width == 0) return system_.steps(state, actor, parts, out);
    begin_staying(state, out);
    system_.steps(own(state), actor, parts, edges_);
    hand_over();
  }

  Expansion ending(StateView state, Successors& out) override {
    begin_staying(state, out);
    if (system_.ending(own(state), edges_) != Expansion::complete) {
      if (!layout_.claim.stutter || layout_.passes_partial) return Expansion::dead_end;
      edges_.add(own(state)).flags = edge_flag::stutter;
    }
    hand_over();
    return Expansion::complete;
  }

  void watcher_moves(StateView state, Successors& out) override {
    if (touched_ != nullptr) touched_->add(own(state).size(), layout_.width);
    const AutomatonReader::Reading& reading = reader_.read(state);
    if (reading.failure != 0) out.add({}).flags = reading.failure;
    if (reading.moves.empty()) return;
    moves_ = reading.moves;
    out_ = &out;
    if (system_.rules().has_watcher) {
      system_.watcher_moves(own(state), edges_);
    } else {
      edges_.add(own(state));
    }
    hand_over();
  }

 private:
  [[nodiscard]] StateView own(StateView state) const { return layout_.system_part(state); }

  /// For edges on which the automaton stays where it is.
  void begin_staying(StateView state, Successors& out) {
    stay_ = {layout_.automaton_part(state), 0};
    moves_ = {&stay_, 1};
    out_ = &out;
  }

  void hand_over() {
    for (const Edge& edge : edges_.edges()) {
      for (const AutomatonReader::Reading::Move& move : moves_) {
        const StateView system_part = edges_.target(edge);
        target_.assign(system_part.begin(), system_part.end());
        for (std::size_t byte = 0; byte < layout_.width; ++byte)
          target_.push_back(static_cast<std::byte>(move.target >> 8 * byte));
        copy_edge(edge, target_, *out_).marks |= move.marks;
      }
    }
    edges_.clear();
  }

  const Product::Layout& layout_;
  FactoredStepper& system_;
  AutomatonReader& reader_;
  TouchedBytes* touched_ = nullptr;
  Successors edges_;
  State target_;
  AutomatonReader::Reading::Move stay_{};
  std::span<const AutomatonReader::Reading::Move> moves_;
  Successors* out_ = nullptr;
};

}  // namespace

std::unique_ptr<FactoredStepper> factor_product(const Product::Layout& layout, FactoredStepper& system,
                                                AutomatonReader& reader) {
  return std::make_unique<FactoredProduct>(layout, system, reader);
}

}  // namespace trawl
