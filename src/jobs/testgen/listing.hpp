#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "jobs/testgen/candidate.hpp"
#include "jobs/testgen/graph.hpp"
#include "jobs/testgen/journal.hpp"

namespace trawl::testgen {

/// A sample of `size` without repeats, each as likely as any other.
struct Sample {
  std::uint64_t size = 0;
  std::uint64_t seed = 0;
};

/// The traces of a deterministic model (trace_models.hpp), numbered in label order. They are counted without
/// being listed, and any of them is found from its number. Everything here is collective.
class Listing {
 public:
  enum class Cycles : std::uint8_t { refused, refused_before_an_end };
  struct Settings {
    Cycles cycles = Cycles::refused;
    std::optional<std::uint64_t> depth;
    bool is_saved = true;  ///< as in a GraphRequest
  };

  /// Throws InputError, showing the cycle, if there is no end of traces.
  Listing(Context& context, const Model& model, const Settings& settings);
  ~Listing();

  [[nodiscard]] const Alphabet& alphabet() const noexcept { return graph_.alphabet; }
  /// In decimal. The empty trace is left out.
  [[nodiscard]] std::string count() const;
  /// Nothing if it does not fit.
  [[nodiscard]] std::optional<std::uint64_t> small_count() const;
  /// Whether some trace is as long as the depth allows, and is no test.
  [[nodiscard]] bool is_cut() const noexcept { return is_cut_; }
  /// On rank 0, the run without events if it is one of the model's.
  [[nodiscard]] const std::optional<Candidate>& empty_trace() const noexcept { return empty_trace_; }

  /// Hands over this rank's share of those that are not `done`, with their numbers, in batches of bounded
  /// size. Without a sample, requires a small_count().
  void list(std::optional<Sample> sample, std::span<const TestRange> done,
            const std::function<void(Candidates)>& take);

  /// The least trace for each way in which the processes' own events can go, some more than once, without
  /// listing the others. Throws InputError if more than `most` are under way at a time.
  [[nodiscard]] Candidates least_by_process(std::uint64_t most);

 private:
  struct Counts;

  [[nodiscard]] bool find_cut(std::uint64_t depth) const;
  [[nodiscard]] bool is_end(const Arc& arc) const;
  [[nodiscard]] std::vector<Goal> goals_of(const Arc& end) const;
  std::vector<std::uint32_t> count_backwards(Cycles cycles);
  [[noreturn]] void refuse_cycle(const std::vector<std::uint32_t>& uncounted);
  Candidates find_traces();

  Context& context_;
  Graph graph_;
  std::unique_ptr<Counts> counts_;
  engine::HeapCharge counts_charge_;
  std::optional<Candidate> empty_trace_;
  std::uint64_t longest_ = 0;
  bool is_cut_ = false;
};

/// Collective, with the tests in order over the ranks. Keeps a sample of them.
void keep_sample(Context& context, Candidates& tests, Sample sample);

}  // namespace trawl::testgen
