// A rank's side of one round of the Exchange, shared by its threads. They take turns at the Exchange, so none
// is set aside for it.
//
// A thread collects a small *parcel* of records for each other rank, and takes a lock only to add a whole
// parcel to the rank's *batch*. A batch can ask for a reply, and its sender then stays in the round until
// that has come. So a rank learns what the owners know of its successors without a step that all ranks must
// take.
//
// If each rank that halts told all others, a time limit would cost a message for each pair of ranks. So it
// asks rank 0 first, which lets only the first one announce the halt.

#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "engine/common/candidate.hpp"
#include "engine/common/options.hpp"
#include "engine/net/exchange.hpp"

namespace trawl::engine {

class StateRouter {
 public:
  /// What a batch means. The last four are the router's own business.
  enum class Kind : std::uint8_t {
    records,
    question,  ///< records, to which the receiver owes one of the next three
    reply,
    deferred_reply,  ///< the receiver cannot tell before the round has ended
    halted_reply,    ///< the receiver has dropped the question
    offer_to_announce,
    offer_taken,
    offer_declined,
    halt,
  };
  struct Arrival {
    int from;
    Kind kind;
    ByteView records;  ///< followed by Candidate::slack
  };

  struct Parcel {
    Bytes bytes;
    std::size_t used = 0;
  };
  /// What is one thread's own.
  struct Sender {
    /// What it does while it may not send: receive, or rest.
    std::function<void()> stall;
    std::vector<Parcel> parcels;  ///< by rank
    Bytes spare;
  };

  explicit StateRouter(Exchange& exchange);

  /// The bytes of all batches and parcels that one rank can hold, unless single states are longer than those.
  [[nodiscard]] static std::uint64_t buffer_bound(int ranks, unsigned threads);

  // These two are called while no thread works. A round has a part whose batches are of Kind::records, and
  // may have one before it whose batches are of Kind::question.
  void begin_round();
  void begin_part(Kind kind);

  /// The place for a record to another rank. The Candidate::slack behind it may be overwritten.
  [[nodiscard]] std::byte* place_record(int to, std::size_t length, Sender& sender) {
    Parcel& parcel = sender.parcels[static_cast<std::size_t>(to)];
    if (parcel.used + length + Candidate::slack > parcel.bytes.size()) [[unlikely]]
      make_room(to, length, sender);
    parcel.used += length;
    return parcel.bytes.data() + parcel.used - length;
  }
  /// Each thread calls it after its last record of a part.
  void hand_in_parcels(Sender& sender);
  /// Sends what is left. Once for each part, after all parcels are handed in.
  void close(Sender& sender);

  /// Takes a batch that has arrived. Nothing if another thread is at the Exchange.
  [[nodiscard]] std::optional<Arrival> receive(Bytes& batch);
  /// Answers a question, after it has been dealt with or dropped. It never waits.
  void reply(int to, ByteView records, bool deferred);
  /// Some thread has received the last reply to this part's questions, or the last batch of the round.
  [[nodiscard]] bool over() const noexcept { return over_.load(std::memory_order_relaxed); }

  /// Says that this rank has work left for another round. Only before close().
  void leave_work() noexcept { work_left_.store(true, std::memory_order_relaxed); }
  /// After the round: some rank has left work.
  [[nodiscard]] bool is_work_left() const noexcept { return work_left_.load(std::memory_order_relaxed); }

  /// Tells all threads of all ranks to drop the rest of their work. The round still ends in good order.
  void halt(Stop reason);
  /// After an exception: nobody waits for the round to end.
  void abandon();
  [[nodiscard]] bool halted() const noexcept { return halted_.load(std::memory_order_relaxed); }
  /// Why this rank halted; Stop::none if it did not, or if only another rank had a reason.
  [[nodiscard]] Stop reason() const noexcept { return reason_.load(std::memory_order_relaxed); }

  [[nodiscard]] std::uint64_t bytes_sent() const noexcept { return bytes_sent_; }
  [[nodiscard]] Clock::duration time_communicating() const noexcept { return communicating_; }

 private:
  struct alignas(64) Outbox {
    std::mutex mutex;
    Bytes bytes;
  };
  struct Letter {
    int to;
    Bytes bytes;
  };

  void make_room(int to, std::size_t length, Sender& sender);
  void hand_in(int to, Sender& sender);
  void transmit(int to, Bytes& batch, Sender& sender);

  // These need the turn.
  [[nodiscard]] bool try_send(int to, Bytes& batch);
  void post(int to, Kind kind);
  /// False if some are left.
  bool send_letters();
  void take_note(int from, Kind kind);
  void announce_halt();
  void try_to_end();

  Exchange& exchange_;
  const std::size_t batch_bytes_;
  std::vector<Outbox> outboxes_;
  Kind kind_ = Kind::records;

  // Relaxed: these only end loops. Data passes between threads under the locks, or when the threads join.
  std::atomic<bool> halted_ = false;
  std::atomic<Stop> reason_ = Stop::none;
  std::atomic<bool> over_ = false;
  std::atomic<bool> work_left_ = false;

  std::mutex turn_;  // guards the Exchange and what follows
  /// Replies and news of a halt. They go before any batch, and whoever posts one does not wait for it to go.
  std::deque<Letter> letters_;
  std::uint64_t replies_awaited_ = 0;
  bool closed_ = false;
  bool finishing_ = false;  ///< only replies may still be sent
  bool has_offered_ = false;
  bool is_announced_ = false;
  std::uint64_t bytes_sent_ = 0;
  Clock::duration communicating_{};
};

}  // namespace trawl::engine
