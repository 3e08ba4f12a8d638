#include "engine/runtime/proviso.hpp"

namespace trawl::engine {

void Proviso::begin(IdRange slice, StateId stored) {
  first_ = slice.begin;
  stored_ = stored;
  flags_.assign(slice.size(), 0);
  for (WorkerAcks& acks : acks_) {
    acks.list.clear();
    acks.keys.clear();
  }
}

void Proviso::WorkerAcks::widen(std::size_t words) {
  if (keys.size() == list.size() * words) return;
  const std::size_t before = keys.size() / list.size();
  keys.resize(list.size() * words);
  widen_keys(keys.data(), list.size(), before, words);
}

void Proviso::note_unchecked_successor(unsigned worker, int source_rank, StateId source, const KeyWord* key,
                                       std::size_t words) {
  if (source == not_ample) return;
  WorkerAcks& acks = acks_[worker];
  acks.widen(words);
  acks.list.push_back({source_rank, source});
  acks.keys.insert(acks.keys.end(), key, key + words);
}

std::uint64_t Proviso::bytes() const {
  std::uint64_t bytes = flags_.size();
  for (unsigned worker = 0; worker < acks_.size(); ++worker) bytes += bytes_of(worker);
  return bytes;
}

Stop Proviso::check_successors(
    std::size_t words,
    const std::function<Stop(std::span<KeyWord>, std::function<void(std::size_t)>)>& check) {
  WorkerAcks& all = acks_.front();
  all.widen(words);
  for (WorkerAcks& acks : std::span(acks_).subspan(1)) {
    acks.widen(words);
    all.list.insert(all.list.end(), acks.list.begin(), acks.list.end());
    all.keys.insert(all.keys.end(), acks.keys.begin(), acks.keys.end());
    acks = {};
  }
  if (all.list.empty()) return Stop::none;
  const Stop stop = check(all.keys, [&](std::size_t index) { all.list[index].source = not_ample; });
  std::erase_if(all.list, [](const Ack& ack) { return ack.source == not_ample; });
  all.keys.clear();
  return stop;
}

std::vector<StateId> Proviso::states_to_complete() {
  std::vector<Bytes> outgoing(exchange_.size());
  for (const WorkerAcks& acks : acks_)
    for (const Ack& ack : acks.list) Packer(outgoing[ack.rank]).put(ack.source);
  for (const Bytes& sources : exchange_.all_to_all(std::move(outgoing)))
    for (Unpacker in(sources); !in.done();) flags_[in.get<StateId>() - first_] |= leads_on;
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
