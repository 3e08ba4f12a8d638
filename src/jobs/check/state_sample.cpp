#include "jobs/check/state_sample.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "engine/stepping/scanner.hpp"
#include "jobs/common/interrupt.hpp"
#include "trawl/stop_token.hpp"

namespace trawl {
namespace {

using engine::Bytes;
using engine::Packer;
using engine::Unpacker;

/// A store that is too large to read is read in so many evenly spaced stretches.
constexpr std::uint64_t sampled_stretches = 256;
/// One atomic sequence can have millions of edges.
constexpr std::uint32_t most_edges_of_sampled_state = 64;
constexpr std::size_t most_bytes_of_sampled_targets = std::size_t{4} << 20;

void put_text(Bytes& bytes, std::string_view text) {
  Packer(bytes).put_bytes(std::as_bytes(std::span(text)));
}

std::string_view as_text(engine::ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The values of one variable, by their hashes.
class ValueSet {
 public:
  void add(const Variable& variable, std::uint64_t depth) {
    add_hash(std::hash<std::string>()(variable.text));
    spread_.most_messages = std::max(spread_.most_messages, variable.messages);
    VariableSpread::Extreme seen{.depth = depth};
    const char* const text = variable.text.data();
    if (variable.numeric && std::from_chars(text, text + variable.text.size(), seen.value).ec == std::errc())
      add_number(seen);
  }

  void pack(Bytes& bytes) {
    drop_repeats();
    Packer out(bytes);
    out.put(spread_.most_messages);
    out.put(spread_.least.has_value());
    for (const auto& extreme : {spread_.least, spread_.greatest})
      if (extreme) out.put(*extreme);
    out.put(hashes_.size());
    for (const std::size_t hash : hashes_) out.put(hash);
  }

  void add_packed(Unpacker& in) {
    spread_.most_messages = std::max(spread_.most_messages, in.get<std::uint32_t>());
    for (int extremes = in.get<bool>() ? 2 : 0; extremes > 0; --extremes)
      add_number(in.get<VariableSpread::Extreme>());
    for (auto count = in.get<std::size_t>(); count > 0; --count) add_hash(in.get<std::size_t>());
  }

  [[nodiscard]] VariableSpread spread(std::string name) {
    drop_repeats();
    spread_.name = std::move(name);
    spread_.values = hashes_.size();
    return spread_;
  }

 private:
  void add_hash(std::size_t hash) {
    hashes_.push_back(hash);
    if (hashes_.size() > 2 * distinct_ + 16) drop_repeats();
  }

  void drop_repeats() {
    std::ranges::sort(hashes_);
    hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
    distinct_ = hashes_.size();
  }

  void add_number(VariableSpread::Extreme seen) {
    auto& least = spread_.least;
    auto& greatest = spread_.greatest;
    if (!least || std::tie(seen.value, seen.depth) < std::tie(least->value, least->depth)) least = seen;
    if (!greatest || std::tie(greatest->value, seen.depth) < std::tie(seen.value, greatest->depth))
      greatest = seen;
  }

  VariableSpread spread_;
  std::vector<std::size_t> hashes_;
  std::size_t distinct_ = 0;
};

class Sampler {
 public:
  Sampler(const Model& model, engine::StateSpace& space, const SampleBounds& bounds)
      : model_(model),
        space_(space),
        exchange_(space.exchange()),
        bounds_(bounds),
        shares_(space.threads()) {}

  StateSample run() {
    const std::uint64_t read = exchange_.reduce(std::min(space_.size(), bounds_.read), engine::Reduce::sum);
    described_below_ = threshold(bounds_.described, read);
    expanded_below_ = threshold(bounds_.expanded, read);
    // After StateSpace::renumber(), the ids that tell a state's level do not start at 0.
    const engine::StateId first = space_.level(0).begin;
    finds_depths_ = !exchange_.any(bounds_.is_folded || first != 0);
    if (space_.size() <= bounds_.read) {
      draw_from({first, first + space_.size()});
    } else {
      const std::uint64_t length = bounds_.read / sampled_stretches;
      for (std::uint64_t i = sampled_stretches; i > 0 && !is_overdue(); --i) {
        const engine::StateId end = first + space_.size() / sampled_stretches * i;
        draw_from({end - length, end});
      }
    }
    StateSample sample;
    for (const Share& share : shares_) sample.states += share.states;
    sample.states = exchange_.reduce(sample.states, engine::Reduce::sum);
    sample.variables = variables();
    sample.statements = statements();
    return sample;
  }

 private:
  struct Source {
    State state;
    std::uint64_t depth;
  };
  /// One thread's.
  struct Share {
    std::unique_ptr<Describer> describer;
    std::unordered_map<std::string, ValueSet> values;
    std::vector<Source> sources;
    std::uint64_t states = 0;
  };
  struct SampledEdge {
    const Source* source;
    std::uint32_t choice;
  };

  static std::size_t threshold(std::uint64_t wanted, std::uint64_t among) {
    return wanted >= among ? SIZE_MAX : SIZE_MAX / among * wanted;
  }

  [[nodiscard]] bool is_overdue() const {
    return interrupt_flag() || (bounds_.deadline && std::chrono::steady_clock::now() >= *bounds_.deadline);
  }

  void draw_from(engine::IdRange range) {
    space_.for_each_state(range, [this](unsigned worker, engine::StateId id, StateView state) {
      const std::size_t hash = std::hash<std::string_view>()(as_text(state));
      if (hash > described_below_ || is_overdue()) return;
      Share& share = shares_[worker];
      if (!share.describer) share.describer = model_.describer();
      const std::uint64_t depth = space_.depth_of(id);
      for (const Variable& variable : share.describer->variables(state))
        share.values[variable.name].add(variable, depth);
      ++share.states;
      if (hash > expanded_below_) return;
      share.sources.push_back({{state.begin(), state.end()}, depth});
      share.sources.back().state.reserve(state.size() + Successors::slack);
    });
  }

  std::vector<VariableSpread> variables() {
    Bytes mine;
    for (Share& share : shares_)
      for (auto& [name, values] : std::exchange(share.values, {})) {
        put_text(mine, name);
        values.pack(mine);
      }
    std::map<std::string, ValueSet> all;
    for (const Bytes& theirs : exchange_.all_gather(mine))
      for (Unpacker in(theirs); !in.done();) {
        ValueSet& values = all[std::string(as_text(in.get_bytes()))];
        values.add_packed(in);
      }
    std::vector<VariableSpread> spreads;
    for (auto& [name, values] : all) spreads.push_back(values.spread(name));
    std::ranges::stable_sort(spreads, std::greater(), &VariableSpread::values);
    return spreads;
  }

  /// The edges of the sample whose targets lie deeper than their sources. Only a target's rank can tell.
  std::vector<SampledEdge> advancing_edges() {
    const auto ranks = static_cast<std::size_t>(exchange_.size());
    std::vector<Bytes> questions(ranks);
    std::vector<std::vector<SampledEdge>> asked(ranks);
    std::size_t bytes = 0;
    engine::Scanner scanner(space_.stepper(0));
    for (const Share& share : shares_)
      for (const Source& source : share.sources) {
        if (is_overdue() || bytes > most_bytes_of_sampled_targets) break;
        scanner.ample_edges(source.state, [&](std::uint32_t choice, const Edge& edge, StateView target) {
          if (!edge.has_target() || choice >= most_edges_of_sampled_state) return;
          const auto owner = static_cast<std::size_t>(space_.owner(target));
          Packer(questions[owner]).put(source.depth);
          Packer(questions[owner]).put_bytes(target);
          asked[owner].push_back({&source, choice});
          bytes += target.size();
        });
      }
    std::vector<Bytes> answers;
    for (const Bytes& question : exchange_.all_to_all(std::move(questions))) {
      Packer out(answers.emplace_back());
      for (Unpacker in(question); !in.done();) {
        const auto depth = in.get<std::uint64_t>();
        const StateView target = in.get_bytes();
        const std::optional<engine::StateId> id = finds_depths_ ? space_.find(target) : std::nullopt;
        out.put(!id || *id >= space_.size() || space_.depth_of(*id) > depth);
      }
    }
    answers = exchange_.all_to_all(std::move(answers));
    std::vector<SampledEdge> advancing;
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      Unpacker in(answers[rank]);
      for (const SampledEdge& edge : asked[rank])
        if (in.get<bool>()) advancing.push_back(edge);
    }
    return advancing;
  }

  std::vector<StatementYield> statements() {
    const StopToken token([this] { return is_overdue(); });
    const std::unique_ptr<Describer> describer = model_.describer();
    Bytes mine;
    for (const SampledEdge& edge : advancing_edges()) {
      if (is_overdue()) break;
      const StepStory story = describer->step(edge.source->state, edge.choice);
      if (story.parts.empty()) continue;
      const Statement& first = story.parts.front();
      Packer(mine).put(first.place.line);
      for (const std::string& text :
           {first.place.file, first.process, first.label.empty() ? first.text : first.label})
        put_text(mine, text);
    }
    std::map<std::tuple<std::string, std::uint32_t, std::string, std::string>, std::uint64_t> counts;
    for (const Bytes& theirs : exchange_.all_gather(mine))
      for (Unpacker in(theirs); !in.done();) {
        const auto line = in.get<std::uint32_t>();
        const std::string file(as_text(in.get_bytes()));
        const std::string process(as_text(in.get_bytes()));
        ++counts[{file, line, process, std::string(as_text(in.get_bytes()))}];
      }
    std::vector<StatementYield> yields;
    for (const auto& [key, steps] : counts) {
      const auto& [file, line, process, text] = key;
      yields.push_back({{process, 0, {file, line}, text}, steps});
    }
    std::ranges::stable_sort(yields, std::greater(), &StatementYield::steps);
    return yields;
  }

  const Model& model_;
  engine::StateSpace& space_;
  engine::Exchange& exchange_;
  const SampleBounds& bounds_;
  std::vector<Share> shares_;
  bool finds_depths_ = true;
  std::size_t described_below_ = 0;
  std::size_t expanded_below_ = 0;
};

}  // namespace

StateSample sample_states(const Model& model, engine::StateSpace& space, const SampleBounds& bounds) {
  return Sampler(model, space, bounds).run();
}

}  // namespace trawl
