// A round ends by the non-blocking consensus of Hoefler, Siebert and Lumsdaine (2010): sends are synchronous,
// a rank enters a non-blocking reduction once all of its sends are matched, and it receives until that ends.
// So two ranks that have nothing for each other exchange no message. all_to_all() ends in the same way.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <climits>
#include <cstdlib>
#include <stdexcept>

#include "base/diagnostic.hpp"
#include "engine/net/exchange.hpp"
#include "engine/net/launch.hpp"

namespace trawl::engine {
namespace {

/// MPI counts are ints, so longer messages go in pieces.
constexpr std::size_t largest_piece = std::size_t{1} << 30;
/// Each of these has the next tag too. A rank can be one consensus ahead of another, but not two.
constexpr int first_round_tag = 0;
constexpr int first_piece_tag = 2;

bool are_done(std::span<MPI_Request> requests) {
  int done = 0;
  MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
  return done != 0;
}

/// MPI's own waits spin, which starves the other ranks of a busy host.
void await(std::span<MPI_Request> requests) {
  for (Backoff backoff; !are_done(requests);) backoff.wait();
}

/// A message that has been matched, and that only its handle can receive.
struct Announced {
  MPI_Message message;
  int from;
  int size;
};

std::optional<Announced> probe(int tag) {
  int found = 0;
  Announced announced{};
  MPI_Status status;
  MPI_Improbe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &announced.message, &status);
  if (found == 0) return std::nullopt;
  announced.from = status.MPI_SOURCE;
  MPI_Get_count(&status, MPI_BYTE, &announced.size);
  return announced;
}

/// Calls `start(data, count, request)` for each piece.
template <class Start>
void start_pieces(std::span<std::byte> bytes, std::vector<MPI_Request>& requests, Start start) {
  for (std::size_t at = 0; at < bytes.size(); at += largest_piece) {
    start(bytes.data() + at, static_cast<int>(std::min(largest_piece, bytes.size() - at)),
          &requests.emplace_back());
  }
}

MPI_Op operation_for(Reduce how) {
  switch (how) {
    case Reduce::sum:
      return MPI_SUM;
    case Reduce::least:
      return MPI_MIN;
    case Reduce::greatest:
      return MPI_MAX;
    case Reduce::bit_or:
      break;
  }
  return MPI_BOR;
}

/// MPI's default error handler ends the job, so no call here returns a failure.
class MpiExchange final : public Exchange {
 public:
  MpiExchange() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr,
                    needs_thread_multiple(mpi_library()) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED,
                    &granted);
    if (granted < MPI_THREAD_SERIALIZED)
      throw std::runtime_error("this MPI library does not support threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &ranks_on_host_);
    MPI_Comm_free(&host);
    sends_.fill(MPI_REQUEST_NULL);
    arrivals_.fill(MPI_REQUEST_NULL);
  }
  ~MpiExchange() override {
    barrier();
    await(sends_);
    MPI_Finalize();
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int ranks_on_host() const override { return ranks_on_host_; }

  void all_reduce(std::span<std::uint64_t> values, Reduce how) override {
    // Some MPI libraries order unsigned values as if they were signed, so order is asked of signed ones.
    const bool ordered = how == Reduce::least || how == Reduce::greatest;
    const std::uint64_t flip = ordered ? std::uint64_t{1} << 63 : 0;
    for (std::uint64_t& value : values) value ^= flip;
    std::vector<MPI_Request> requests;
    start_pieces(std::as_writable_bytes(values), requests, [&](void* data, int bytes, MPI_Request* request) {
      MPI_Iallreduce(MPI_IN_PLACE, data, bytes / 8, ordered ? MPI_INT64_T : MPI_UINT64_T, operation_for(how),
                     MPI_COMM_WORLD, request);
    });
    await(requests);
    for (std::uint64_t& value : values) value ^= flip;
  }

  void broadcast(Bytes& bytes, int root) override {
    bytes.resize(reduce(rank_ == root ? bytes.size() : 0, Reduce::sum));
    std::vector<MPI_Request> requests;
    start_pieces(bytes, requests, [&](void* data, int count, MPI_Request* request) {
      MPI_Ibcast(data, count, MPI_BYTE, root, MPI_COMM_WORLD, request);
    });
    await(requests);
  }

  std::vector<Bytes> all_gather(ByteView mine) override {
    std::vector<std::uint64_t> sizes(size_);
    sizes[rank_] = mine.size();
    all_reduce(sizes, Reduce::sum);
    std::vector<int> counts;
    std::vector<int> offsets;
    std::uint64_t total = 0;
    for (const std::uint64_t size : sizes) {
      offsets.push_back(static_cast<int>(total));
      counts.push_back(static_cast<int>(size));
      total += size;
    }
    if (total > INT_MAX) return all_to_all(std::vector<Bytes>(size_, Bytes(mine.begin(), mine.end())));

    std::vector<Bytes> parts(size_);
    if (total == 0) return parts;
    Bytes joined(total);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgatherv(mine.data(), counts[rank_], MPI_BYTE, joined.data(), counts.data(), offsets.data(),
                    MPI_BYTE, MPI_COMM_WORLD, &request);
    await({&request, 1});
    for (int r = 0; r < size_; ++r) {
      parts[r].assign(joined.begin() + offsets[r], joined.begin() + offsets[r] + counts[r]);
    }
    return parts;
  }

  std::vector<Bytes> all_to_all(std::vector<Bytes> outgoing) override {
    std::vector<Bytes> incoming(size_);
    incoming[rank_].swap(outgoing[rank_]);
    std::vector<MPI_Request> sends;
    for (int r = 0; r < size_; ++r) {
      start_pieces(outgoing[r], sends, [&](void* data, int count, MPI_Request* request) {
        MPI_Issend(data, count, MPI_BYTE, r, piece_tag_, MPI_COMM_WORLD, request);
      });
    }
    std::vector<MPI_Request> receives(size_, MPI_REQUEST_NULL);
    std::optional<MPI_Request> consensus;
    for (Backoff backoff; !consensus || !are_done({&*consensus, 1}); backoff.wait()) {
      // One sender's pieces come in order. The one before must be in before its buffer moves.
      while (std::optional<Announced> piece = probe(piece_tag_)) {
        backoff.reset();
        await({&receives[piece->from], 1});
        Bytes& bytes = incoming[piece->from];
        bytes.resize(bytes.size() + piece->size);
        MPI_Imrecv(bytes.data() + bytes.size() - piece->size, piece->size, MPI_BYTE, &piece->message,
                   &receives[piece->from]);
      }
      if (!consensus && are_done(sends)) MPI_Ibarrier(MPI_COMM_WORLD, &consensus.emplace());
    }
    await(receives);
    piece_tag_ ^= 1;
    return incoming;
  }

  bool try_send(int to, Bytes& batch) override {
    assert(batch.size() <= INT_MAX);
    // Taking the slot that was just freed keeps few buffers in use, and those in the cache.
    int slot = MPI_UNDEFINED;
    int done = 0;
    MPI_Testany(static_cast<int>(sends_.size()), sends_.data(), &slot, &done, MPI_STATUS_IGNORE);
    if (slot == MPI_UNDEFINED) {
      const auto unused = std::ranges::find(sends_, MPI_REQUEST_NULL);
      if (unused == sends_.end()) return false;
      slot = static_cast<int>(unused - sends_.begin());
    }
    Bytes& held = sent_[slot];
    held.swap(batch);
    MPI_Issend(held.data(), static_cast<int>(held.size()), MPI_BYTE, to, round_tag_, MPI_COMM_WORLD,
               &sends_[slot]);
    return true;
  }

  std::optional<int> receive(Bytes& batch) override {
    // A large message needs its sender's help to arrive, so several are fetched at a time, and none is
    // waited for.
    for (std::size_t slot = 0; slot < arrivals_.size(); ++slot) {
      if (arrivals_[slot] != MPI_REQUEST_NULL) continue;
      std::optional<Announced> next = probe(round_tag_);
      if (!next) break;
      arriving_[slot].resize(next->size);
      senders_[slot] = next->from;
      MPI_Imrecv(arriving_[slot].data(), next->size, MPI_BYTE, &next->message, &arrivals_[slot]);
    }
    int slot = MPI_UNDEFINED;
    int done = 0;
    MPI_Testany(static_cast<int>(arrivals_.size()), arrivals_.data(), &slot, &done, MPI_STATUS_IGNORE);
    if (slot == MPI_UNDEFINED) return std::nullopt;
    batch.swap(arriving_[slot]);
    return senders_[slot];
  }

  std::optional<bool> finish_round(bool flag) override {
    if (consensus_ == MPI_REQUEST_NULL) {
      if (!are_done(sends_)) return std::nullopt;
      flag_ = flag ? 1 : 0;
      MPI_Iallreduce(MPI_IN_PLACE, &flag_, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD, &consensus_);
    }
    const bool is_receiving =
        std::ranges::any_of(arrivals_, [](MPI_Request arrival) { return arrival != MPI_REQUEST_NULL; });
    if (is_receiving || !are_done({&consensus_, 1})) return std::nullopt;
    round_tag_ ^= 1;
    return flag_ != 0;
  }

  [[noreturn]] void abort(int exit_code) override {
    MPI_Abort(MPI_COMM_WORLD, exit_code);
    std::_Exit(exit_code);
  }

 private:
  int rank_ = 0;
  int size_ = 1;
  int ranks_on_host_ = 1;
  int round_tag_ = first_round_tag;
  int piece_tag_ = first_piece_tag;
  std::array<MPI_Request, batches_in_flight> sends_{};
  std::array<Bytes, batches_in_flight> sent_;
  std::array<MPI_Request, batches_arriving> arrivals_{};
  std::array<Bytes, batches_arriving> arriving_;
  std::array<int, batches_arriving> senders_{};
  MPI_Request consensus_ = MPI_REQUEST_NULL;
  int flag_ = 0;
};

}  // namespace

std::unique_ptr<Exchange> join_ranks() {
  const Launch launch = Launch::of_this_process().value_or(Launch());
  const std::string hint =
      "use this MPI's own mpirun, or srun --mpi=pmix for OpenMPI, --mpi=pmi2 for MPICH and Intel MPI, and "
      "--mpi=cray_shasta for Cray; for tasks that are each to run alone, set TRAWL_ALONE=1";
  if (!launch.has_pmi && launch.tasks > 1)
    throw InputError("srun started several tasks without PMI, so they cannot work together", hint);
  if (!launch.has_pmi) return single_rank();
  // Otherwise the start of MPI probes for X displays.
  setenv("HWLOC_COMPONENTS", "-gl", 0);
  auto exchange = std::make_unique<MpiExchange>();
  // A library that does not understand the launcher makes each task a world of its own.
  if (exchange->size() == 1 && (launch.tasks > 1 || launch.rank > 0)) {
    const std::string library = mpi_library();
    throw InputError("the launcher started several tasks, but they did not find each other with " +
                         library.substr(0, library.find_first_of(",\n")),
                     hint);
  }
  return exchange;
}

}  // namespace trawl::engine
