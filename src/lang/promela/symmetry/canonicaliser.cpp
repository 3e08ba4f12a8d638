// The part of the group that turns a state of any length into one that the Labeller takes, and back.
#include <algorithm>

#include "lang/promela/symmetry/group.hpp"
#include "lang/promela/symmetry/labelling.hpp"
#include "lang/promela/symmetry/pieces.hpp"

namespace trawl::promela::symmetry {
namespace {

class FrameCanonicaliser final : public Canonicaliser {
 public:
  explicit FrameCanonicaliser(const Group& group)
      : group_(group), labeller_(group.action), padded_(group.finished.size() + Successors::slack) {}

  StateView representative(StateView state) override {
    const std::vector<Roster::Process>& processes = group_.processes;
    if (group_.has_fixed_processes) return {labeller_.canonical(state.data()), state.size()};
    if (state.size() > group_.finished.size()) return state;
    std::size_t count = 0;
    for (; count < processes.size() && processes[count].offset < state.size(); ++count)
      if (group_.settled_codes[code_at(state.data(), count)] != processes[count].proctype) return state;
    if (count < group_.fewest_processes) return state;

    const std::byte* whole = state.data();
    if (count < processes.size()) {
      std::ranges::copy(StateView(group_.finished).subspan(state.size()),
                        std::ranges::copy(state, padded_.begin()).out);
      whole = padded_.data();
    }
    const std::byte* const image = labeller_.canonical(whole);
    const std::size_t kept = std::min<std::size_t>(count, group_.kept_processes);
    std::size_t size = group_.finished.size();
    for (count = processes.size();
         count > kept && code_at(image, count - 1) == code_at(group_.finished.data(), count - 1);)
      size = processes[--count].offset;
    return {image, size};
  }

  const FactoredSymmetry* factored() override {
    if (!pieces_) pieces_ = split_into_pieces(group_);
    return pieces_.get();
  }

 private:
  [[nodiscard]] std::size_t code_at(const std::byte* state, std::size_t pid) const noexcept {
    return static_cast<std::size_t>(read_scalar(state + group_.processes[pid].offset, group_.code));
  }

  const Group& group_;
  Labeller labeller_;
  State padded_;
  std::unique_ptr<FactoredSymmetry> pieces_;
};

}  // namespace

std::unique_ptr<Canonicaliser> canonicaliser(const Group& group) {
  return std::make_unique<FrameCanonicaliser>(group);
}

}  // namespace trawl::promela::symmetry
