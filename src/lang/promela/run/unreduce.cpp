#include "lang/promela/run/unreduce.hpp"

#include <algorithm>

#include "lang/promela/run/claim_path.hpp"
#include "lang/promela/run/describer.hpp"
#include "lang/promela/run/events.hpp"
#include "lang/promela/run/inside.hpp"

namespace trawl::promela {
namespace {

class Unreducer {
 public:
  Unreducer(const System& reduced, const Independence* independence, const System& plain)
      : reduced_(reduced),
        plain_(plain),
        independence_(independence),
        reduced_edges_(reduced, independence),
        plain_edges_(plain, nullptr) {}

  std::optional<Path> follow(const Path& path) {
    State state = reduced_edges_.initial_account().target;
    plain_state_ = plain_edges_.initial_account().target;
    Path result{.initial = path.initial};
    for (std::size_t i = 0; i < path.choices.size(); ++i) {
      if (path.loop == i) result.loop = static_cast<std::uint32_t>(choices_.size());
      std::vector<Account> taken = reduced_edges_.accounts(
          state, [&](std::uint32_t index, std::span<const Happening>) { return index == path.choices[i]; });
      if (taken.empty() && reduced_.claim != none) {
        // No process moves: the claim fails, at once or after the last state has repeated, or else never.
        const Edge last = last_edge(state, std::span(path.choices).subspan(i));
        claim_failure_ = last.flags & edge_flag::no_target;
        if (i + 1 < path.choices.size() || claim_failure_ == 0)
          result.loop = static_cast<std::uint32_t>(choices_.size());
        break;
      }
      if (taken.empty() || !follow_edge(taken.front())) return std::nullopt;
      state = std::move(taken.front().target);
    }
    if (path.loop == path.choices.size()) result.loop = static_cast<std::uint32_t>(choices_.size());
    result.choices = std::move(choices_);
    return result;
  }

  /// After follow(): the flag with which the claim fails at the end of the path, or 0.
  [[nodiscard]] std::uint16_t claim_failure() const { return claim_failure_; }

 private:
  [[nodiscard]] Edge last_edge(State state, std::span<const std::uint32_t> choices) const {
    SystemStepper stepper(reduced_, nullptr, independence_);
    Edge edge;
    for (const std::uint32_t choice : choices) {
      Successors edges;
      stepper.expand(state, edges);
      edge = edges.edges()[choice];
      state.assign(edges.target(edge).begin(), edges.target(edge).end());
    }
    return edge;
  }

  [[nodiscard]] bool starts_with(std::span<const Happening> reduced, std::span<const Happening> plain) const {
    return plain.size() <= reduced.size() &&
           std::ranges::equal(
               reduced.first(plain.size()), plain, [&](const Happening& a, const Happening& b) {
                 return a.pid == b.pid &&
                        a.step - reduced_.program.steps.data() == b.step - plain_.program.steps.data();
               });
  }

  bool follow_edge(const Account& edge) {
    std::vector<Happening> own;
    std::vector<Happening> merged;
    for (const Happening& happening : edge.happenings) (happening.merged ? merged : own).push_back(happening);
    const bool fails = (edge.flags & edge_flag::no_target) != 0;
    const bool stays_inside = !fails && inside_of(reduced_.layout, edge.target.data());
    if (fails || stays_inside) merged.clear();

    const std::vector<Account> same =
        plain_edges_.accounts(plain_state_, [&](std::uint32_t, std::span<const Happening> happenings) {
          return happenings.size() == own.size() && starts_with(own, happenings);
        });
    if (!same.empty() && !stays_inside) return take(same.front(), merged);

    // An atomic sequence with a cycle lists one of the ways that look alike, and dead values may change
    // which.
    const std::string events = event_key(reduced_, own);
    const bool keeps_actors = reduced_.request.actors && !stays_inside;
    const State source = plain_state_;
    const std::size_t length = choices_.size();
    for (const Account& candidate :
         plain_edges_.accounts(source, [](std::uint32_t, std::span<const Happening>) { return true; })) {
      choices_.resize(length);
      if (candidate.flags != edge.flags || !take(candidate, merged)) continue;
      if (fails || (event_key(plain_, candidate.happenings) == events &&
                    (!keeps_actors || candidate.actors == edge.actors) &&
                    plain_edges_.essence(plain_state_) == reduced_edges_.essence(edge.target)))
        return true;
    }
    return false;
  }

  bool take(const Account& first, std::span<const Happening> merged) {
    choices_.push_back(first.index);
    plain_state_ = first.target;
    while (!merged.empty()) {
      std::vector<Account> next =
          plain_edges_.accounts(plain_state_, [&](std::uint32_t, std::span<const Happening> happenings) {
            return starts_with(merged, happenings);
          });
      if (next.empty()) return false;
      choices_.push_back(next.front().index);
      plain_state_ = std::move(next.front().target);
      merged = merged.subspan(next.front().happenings.size());
    }
    return true;
  }

  const System& reduced_;
  const System& plain_;
  const Independence* independence_;
  SystemDescriber reduced_edges_;
  SystemDescriber plain_edges_;
  State plain_state_;
  std::vector<std::uint32_t> choices_;
  std::uint16_t claim_failure_ = 0;
};

}  // namespace

std::optional<Path> unreduce(const Path& path, const System& reduced, const Independence* independence,
                             const System& plain) {
  if (plain.claim == none) return Unreducer(reduced, independence, plain).follow(path);
  System unwatched = plain;
  unwatched.claim = none;
  Unreducer unreducer(reduced, independence, unwatched);
  const std::optional<Path> run = unreducer.follow(path);
  return run ? add_claim_moves(plain, *run, unreducer.claim_failure()) : std::nullopt;
}

}  // namespace trawl::promela
