// Whether a state may recur mostly depends on a byte or two, which say where an automaton stands. Then only
// one key is unpacked for each of their values.

#include "engine/passes/recurrence.hpp"

#include <numeric>

namespace trawl::engine {
namespace {

KeyBuffer bits_of_recurrence(const KeyCodec& codec, FactoredStepper::Control control) {
  KeyBuffer mask{};
  for (std::size_t byte = 0; byte < codec.suffix(); ++byte)
    codec.add_bits_of(codec.field_at(byte, codec.suffix()), mask);
  for (std::size_t byte = 0; byte < control.size; ++byte)
    codec.add_bits_of(codec.field_in_body(control.offset + byte), mask);
  return mask;
}

template <class Words>
void mark_keys(const PackedStore& store, Stepper& stepper, const KeyBuffer& mask, IdRange piece,
               std::uint8_t* marks, Words words) {
  struct Answer {
    KeyBuffer masked;
    bool is_known = false;
    bool recurs = false;
  };
  constexpr unsigned answer_bits = 6;
  std::array<Answer, 1 << answer_bits> answers;
  std::vector<StateId> ids(piece.size());
  std::iota(ids.begin(), ids.end(), piece.begin);
  std::vector<KeyWord> keys(ids.size() * words);
  PackedStore::Reader reader(store);
  for (std::size_t done = 0; done < ids.size(); done += KeyTable::largest_batch)
    reader.read(std::span(ids).subspan(done, std::min(KeyTable::largest_batch, ids.size() - done)),
                &keys[done * words]);

  KeyUnpacker unpacker(store.codec());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    KeyBuffer masked;
    for_each_word(words, [&](std::size_t w) { masked[w] = keys[i * words + w] & mask[w]; });
    Answer& answer = answers[quick_hash(masked.data(), words) >> (64 - answer_bits)];
    if (!answer.is_known || !same_key(answer.masked.data(), masked.data(), words))
      answer = {masked, true, stepper.may_recur(unpacker.unpack(&keys[i * words]))};
    marks[piece.begin + i] = answer.recurs ? 1 : 0;
  }
}

}  // namespace

void mark_recurring(WorkerPool& workers, VisitedStates& visited, std::uint8_t* marks) {
  const PackedStore* const store = visited.packed();
  const FactoredStepper* const parts = store != nullptr ? workers.worker(0).stepper().factored() : nullptr;
  const KeyBuffer mask =
      parts != nullptr ? bits_of_recurrence(store->codec(), parts->rules().watcher_control) : KeyBuffer();
  workers.for_each({0, visited.levels().states_here()}, [&](unsigned index, IdRange piece) {
    Worker& worker = workers.worker(index);
    if (parts == nullptr)
      return worker.read(
          piece, [&](StateId id, StateView state) { marks[id] = worker.stepper().may_recur(state) ? 1 : 0; });
    with_key_words(store->words(),
                   [&](auto words) { mark_keys(*store, worker.stepper(), mask, piece, marks, words); });
  });
}

}  // namespace trawl::engine
