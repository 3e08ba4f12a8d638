#include "engine/stepping/questioner.hpp"

#include <algorithm>

namespace trawl::engine {

Questioner::Questioner(FactoredStepper& stepper, const KeyCodec& codec)
    : stepper_(stepper),
      codec_(codec),
      unpacker_(codec),
      edges_(Reply::most_edges, std::size_t{64} << 10, [this](Successors&) { overflowed_ = true; }) {}

const Reply& Questioner::ask_and_record(const Question& question, const KeyWord* key) {
  touched_.clear();
  stepper_.record_into(&touched_);
  ask(question, key, true);
  stepper_.record_into(nullptr);
  const std::size_t size = state_of(key).size();
  reply_.touched.clear();
  // What lies past the end belongs to a process that the step has started. The shape says that it was not
  // there.
  for (const std::uint32_t offset : touched_.offsets())
    if (offset < size) reply_.touched.push_back(codec_.field_at(offset, size));
  return reply_;
}

const Reply& Questioner::ask_directly(const Question& question, const KeyWord* key) {
  ask(question, key, false);
  return reply_;
}

void Questioner::ask(const Question& question, const KeyWord* key, bool recording) {
  const StateView state = state_of(key);
  reply_.kind = Reply::Kind::edges;
  reply_.edges.reset(codec_.words(), true);
  edges_.clear();
  overflowed_ = false;
  switch (question.kind) {
    case Question::Kind::steps:
      stepper_.steps(state, question.actor, recording ? std::optional(question.range) : std::nullopt, edges_);
      break;
    case Question::Kind::guards:
      reply_.kind = Reply::Kind::parts;
      reply_.parts.clear();
      for (std::uint32_t part = question.range.begin; part < question.range.end; ++part)
        if (stepper_.may_step(state, question.actor, part)) reply_.parts.push_back(part);
      if (reply_.parts.size() > Reply::most_edges) reply_.kind = Reply::Kind::exceptional;
      return;
    case Question::Kind::vetoes:
      for (std::uint32_t other = question.range.begin; other < question.range.end; ++other)
        if (stepper_.vetoes(state, question.actor, other)) return reply_.edges.add(key, 0, {});
      return;
    case Question::Kind::ending:
      if (stepper_.ending(state, edges_) == Expansion::deadlock) reply_.kind = Reply::Kind::deadlock;
      break;
    case Question::Kind::watcher:
      stepper_.watcher_moves(state, edges_);
      break;
  }
  pack_edges(state, key, recording);
}

void Questioner::pack_edges(StateView state, const KeyWord* key, bool recording) {
  unsigned flags = 0;
  for (const Edge& edge : edges_.edges()) flags |= edge.flags;
  if (overflowed_ || (flags & ~(edge_flag::timeout | edge_flag::stutter)) != 0) {
    reply_.kind = (flags & edge_flag::gave_up) != 0 ? Reply::Kind::unsettled : Reply::Kind::exceptional;
    return;
  }
  for (const Edge& edge : edges_.edges()) {
    KeyBuffer target;
    if (!codec_.pack_successor(state, key, edges_.target(edge), target.data())) {
      reply_.kind = Reply::Kind::unsettled;
      if (stepper_.rules().symmetry != nullptr) codec_.note_unknown(edges_.target(edge), unknown);
      return;
    }
    reply_.edges.add(target.data(), 0, EdgeLabel::of(edge));
    // The bytes that a step cuts off lose their codes, so the change of the key depends on them.
    if (recording && edge.size < state.size())
      touched_.add(edge.size - codec_.suffix(), state.size() - edge.size);
  }
}

}  // namespace trawl::engine
