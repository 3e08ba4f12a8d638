#include "model/automaton_reader.hpp"

#include <bit>

namespace trawl {

AutomatonReader::AutomatonReader(const Product::Layout& layout, Stepper& system)
    : layout_(layout),
      system_(system),
      letter_(logic::words_for(layout.claim.automaton.atoms.size())),
      seen_(2 * layout.claim.watched.size() + 1) {}

const AutomatonReader::Reading& AutomatonReader::read(StateView state) {
  static const Reading failed{.failure = edge_flag::error};
  if (!layout_.claim.automaton.atoms.empty()) {
    for (std::uint64_t& word : letter_) word = 0;
    if (!system_.evaluate(layout_.system_part(state), letter_)) return failed;
  }
  const std::uint32_t from = layout_.automaton_part(state);
  const std::uint64_t hash = (letter_[0] * 65537 + from) * 0x9E3779B97F4A7C15;
  Reading& reading = readings_[hash >> (64 - remembered_bits)];
  if (reading.state != from || reading.letter != letter_[0] || letter_.size() > 1) read_letter(from, reading);
  return reading;
}

void AutomatonReader::read_letter(std::uint32_t from, Reading& reading) {
  const Claim& claim = layout_.claim;
  const auto holds = [&](logic::Condition condition) {
    return claim.automaton.conditions.holds(condition, letter_);
  };
  reading.state = from;
  reading.letter = letter_[0];
  reading.failure = 0;
  reading.moves.clear();
  const std::uint64_t granted = holds(claim.accepting) ? layout_.claim_marks : 0;
  std::uint64_t pair_marks = 0;
  for (std::size_t i = 0; i < claim.pairs.size() && layout_.requests != 0; ++i) {
    if (holds(claim.pairs[i].request)) pair_marks |= layout_.request_mark(i);
    if (holds(claim.pairs[i].grant) || granted != 0) pair_marks |= layout_.request_mark(i) << 1;
  }
  for (const auto& [target, label] : claim.automaton.states[from]) {
    if (!holds(label.guard)) continue;
    if (target == layout_.sink) reading.failure = edge_flag::violation;
    const std::uint64_t marks =
        std::rotl(claim.automaton.marks(label, letter_), static_cast<int>(layout_.automaton_shift));
    reading.moves.push_back({target, ((marks | granted) & layout_.claim_marks) | pair_marks});
  }
  if (reading.failure != 0) reading.moves.clear();
  for (std::size_t i = 0; i < claim.watched.size(); ++i) seen_[2 * i + (holds(claim.watched[i]) ? 1 : 0)] = 1;
  if (reading.moves.empty()) seen_.back() = 1;
}

}  // namespace trawl
