#include <algorithm>
#include <bit>
#include <deque>

#include "engine/common/hash.hpp"
#include "engine/probe/scout.hpp"

namespace trawl::engine {
namespace {

class ProbeRun {
 public:
  ProbeRun(Scanner& scanner, const DfsProbe& probe)
      : scanner_(scanner),
        probe_(probe),
        salt_(mix(probe.seed, probe.number)),
        usual_order_(static_cast<Order>(probe.number % order_count)),
        // The first probe of each style keeps to it; later ones stray at one step in 8 to 1,024.
        stray_mask_(probe.number < order_count ? ~std::uint64_t{0} : (std::uint64_t{8} << (salt_ >> 61)) - 1),
        restart_depth_(probe.restarts && probe.number >= order_count && salt_ % 8 != 0
                           ? std::size_t{1} << (9 + salt_ % 8)
                           : SIZE_MAX),
        visited_(std::max<std::size_t>(1, std::min(probe.table_bytes / 8, probe.effort / 4))),
        visit_([this](std::uint32_t choice, const Edge& edge, StateView target) {
          consider(choice, edge, target);
        }) {}

  ProbeReport run(const std::function<bool()>& recalled) {
    for (std::uint64_t step = 0; effort_spent_ < probe_.effort; ++step) {
      if (step % 256 == 0 && recalled()) break;
      look_around();
      if (report_.hit) break;
      if (choices_.size() >= restart_depth_) {
        restart();
      } else if (best_) {
        advance();
      } else if (!retreat()) {
        break;
      }
    }
    return std::move(report_);
  }

 private:
  enum class Order : std::uint8_t {
    longest,  ///< what makes the state grow, such as new processes and fuller channels
    last,
    random,
    first,
    steady,  ///< the index that was taken last, which tends to keep one actor running
  };
  static constexpr std::uint64_t order_count = 5;
  /// Older states of the path are dropped, and the probe ends if it has to go back to them.
  static constexpr std::size_t most_path_bytes = std::size_t{2} << 20;
  static constexpr std::size_t bytes_per_step = 48;

  std::uint64_t random() { return mix(salt_, ++draws_); }

  /// Finds the best successor that is not visited. Doing so again on the way back spares a stack of edges.
  void look_around() {
    best_.reset();
    order_ = (random() >> 16 & stray_mask_) == 0 ? Order::random : usual_order_;
    ++effort_spent_;
    if (choices_.empty()) return scanner_.initial_edges(visit_);
    const Expansion expansion = scanner_.ample_edges(path_.back(), visit_);
    if (expansion == Expansion::partial && !best_) scanner_.other_edges(path_.back(), visit_);
    if (expansion == Expansion::deadlock) note_hit(fault_bit(Fault::deadlock), std::nullopt);
  }

  void consider(std::uint32_t choice, const Edge& edge, StateView target) {
    ++effort_spent_;
    if (edge.flags != 0) note_hit(faults_in(edge.flags), choice);
    if (!edge.has_target()) return;
    ++report_.transitions;
    const std::uint64_t rank = rank_of(choice, target);
    if (best_ && rank >= best_->rank) return;
    const std::uint64_t hash = mix(StateHasher()(target), salt_);
    if ((word_for(hash) & bits_for(hash)) == bits_for(hash)) return;
    best_ = {rank, hash, choice};
    best_state_.assign(target.begin(), target.end());
  }

  std::uint64_t rank_of(std::uint32_t choice, StateView target) {
    switch (order_) {
      case Order::longest:
        return ~std::uint64_t{target.size()} << 32 | random() >> 32;
      case Order::last:
        return ~choice;
      case Order::first:
        return choice;
      case Order::steady:
        if (!choices_.empty() && choice == choices_.back()) return 0;
        break;
      case Order::random:
        break;
    }
    return random();
  }

  std::uint64_t& word_for(std::uint64_t hash) { return visited_[scale(hash, visited_.size())]; }
  static std::uint64_t bits_for(std::uint64_t hash) {
    return std::uint64_t{1} << (hash >> 8 & 63) | std::uint64_t{1} << (hash >> 14 & 63) |
           std::uint64_t{1} << (hash >> 20 & 63);
  }

  void note_hit(Faults faults, std::optional<std::uint32_t> last_choice) {
    if ((faults & probe_.sought) == 0 || report_.hit) return;
    std::vector<std::uint32_t> all = choices_;
    if (last_choice) all.push_back(*last_choice);
    report_.hit = {static_cast<Fault>(std::countr_zero(faults & probe_.sought)),
                   {.initial = all.front(), .choices = {all.begin() + 1, all.end()}}};
  }

  void advance() {
    word_for(best_->hash) |= bits_for(best_->hash);
    ++report_.states;
    report_.depth = std::max<std::uint64_t>(report_.depth, choices_.size());
    choices_.push_back(best_->choice);
    path_bytes_ += best_state_.size() + bytes_per_step;
    path_.push_back(std::move(best_state_));
    best_state_.clear();
    if (path_bytes_ > most_path_bytes && path_.size() > 1) {
      path_bytes_ -= path_.front().size() + bytes_per_step;
      best_state_ = std::move(path_.front());
      path_.pop_front();
    }
  }

  /// With another salt, the states that were visited look new.
  void restart() {
    salt_ = random();
    choices_.clear();
    path_.clear();
    path_bytes_ = 0;
  }

  bool retreat() {
    report_.exhausted = choices_.empty();
    if (report_.exhausted) return false;
    choices_.pop_back();
    path_bytes_ -= path_.back().size() + bytes_per_step;
    best_state_ = std::move(path_.back());
    path_.pop_back();
    return choices_.empty() || !path_.empty();
  }

  struct Best {
    std::uint64_t rank;
    std::uint64_t hash;
    std::uint32_t choice;
  };

  Scanner& scanner_;
  const DfsProbe probe_;
  std::uint64_t salt_;
  const Order usual_order_;
  const std::uint64_t stray_mask_;
  const std::size_t restart_depth_;
  std::vector<std::uint64_t> visited_;
  const Scanner::Visit visit_;

  std::uint64_t draws_ = 0;
  std::uint64_t effort_spent_ = 0;
  Order order_ = Order::first;
  std::vector<std::uint32_t> choices_;  ///< the initial edge first
  std::deque<State> path_;
  std::size_t path_bytes_ = 0;
  std::optional<Best> best_;
  State best_state_;
  ProbeReport report_;
};

}  // namespace

ProbeReport run_probe(Scanner& scanner, const DfsProbe& probe, const std::function<bool()>& recalled) {
  return ProbeRun(scanner, probe).run(recalled);
}

}  // namespace trawl::engine
