#include "engine/runtime/proviso.hpp"

namespace trawl::engine {

void Proviso::begin(IdRange slice, StateId stored) {
  first_ = slice.begin;
  stored_ = stored;
  flags_.assign(slice.size(), 0);
  for (WorkerAcks& acks : acks_) acks.list.clear();
}

std::vector<StateId> Proviso::states_to_complete() {
  if (exchange_.size() > 1) {
    std::vector<Bytes> outgoing(exchange_.size());
    for (const WorkerAcks& acks : acks_)
      for (const Ack& ack : acks.list) Packer(outgoing[ack.rank]).put(ack.source);
    for (const Bytes& sources : exchange_.all_to_all(std::move(outgoing)))
      for (Unpacker in(sources); !in.done();) flags_[in.get<StateId>() - first_] |= leads_on;
  }
  std::vector<StateId> states;
  for (std::size_t i = 0; i < flags_.size(); ++i)
    if (flags_[i] == partial) states.push_back(first_ + i);
  return states;
}

Expansion Proviso::expand(Scanner& scanner, StateView state,
                          const std::function<bool(const Edge&, StateView)>& visit) {
  bool any_new = false;
  const auto note = [&](std::uint32_t /*choice*/, const Edge& edge, StateView target) {
    any_new |= visit(edge, target);
  };
  const Expansion expansion = scanner.ample_edges(state, std::ref(note));
  if (expansion == Expansion::partial && !any_new) scanner.other_edges(state, std::ref(note));
  return expansion;
}

}  // namespace trawl::engine
