#include "engine/stepping/key_stepper.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace trawl::engine {
namespace {

/// Smaller batches say little about a way's speed.
constexpr std::size_t fewest_timed_sources = 32;
/// The slower way gets a trial when the faster has had this many times as long as the trial will take.
constexpr double time_between_trials = 128;
/// Of each timing, this share is still counted after the next one.
constexpr double weight_of_past = 0.875;
/// A batch that takes longer still has probably lost its core for a while, which says nothing about the way.
constexpr double most_sudden_slowdown = 2;

}  // namespace

KeyStepper::KeyStepper(Stepper& stepper, PackedStore& store, MemoryBudget& budget, const Options& options)
    : stepper_(stepper),
      codec_(store.codec()),
      reader_(store),
      budget_(budget),
      options_(options),
      unpacker_(codec_),
      successors_(256, std::size_t{64} << 10, [this](Successors&) { pack_successors(); }) {}

void KeyStepper::inherit(KeyStepper& other) {
  factored_ = std::move(other.factored_);
  factored_words_ = std::exchange(other.factored_words_, 0);
  factored_cost_ = other.factored_cost_;
  ordinary_cost_ = other.ordinary_cost_;
  seconds_until_trial_ = other.seconds_until_trial_;
  batch_size_ = other.batch_size_;
}

std::size_t KeyStepper::expand(std::span<const StateId> sources, EdgeChoice choice, bool labelled,
                               Tally& tally, const Consumer& consumer) {
  consumer_ = &consumer;
  const std::size_t count = std::min(batch_size_, sources.size());
  if (factored_words_ != codec_.words() && options_.stepping != Stepping::ordinary) {
    factored_words_ = codec_.words();
    factored_.reset();
    if (FactoredStepper* const parts = stepper_.factored())
      factored_ = std::make_unique<FactoredSteps>(*parts, codec_, budget_, options_);
  }
  load_sources(sources.first(count));
  edges_.reset(codec_.words(), labelled);
  std::fill_n(batch_.partial.begin(), count, 0);

  const bool factored = chooses_factored(count);
  // Learning is an investment, and has a limit of its own.
  const auto working_time = [&] {
    return Clock::now() - (factored_ ? factored_->memory().time_learning() : Clock::duration());
  };
  const Clock::time_point start = working_time();
  if (factored) {
    expand_factored(count, choice);
    tally.transitions += edges_.count;
    tally.deadlock |= batch_.deadlock;
    if (batch_.overflowed) {
      batch_size_ = std::max<std::size_t>(1, batch_size_ / 2);
    } else if (count == batch_size_ && !edges_.would_overflow(3 * edges_.count)) {
      batch_size_ = std::min(most_sources, count + count / 8 + 1);
    }
  }
  // Values are learned only for a state that is postponed.
  const bool postpones = factored && !factored_->unknown().empty();
  if (postpones) unknown.add(std::exchange(factored_->unknown(), {}));
  for (SourceIndex source = 0; (!factored || batch_.any_exceptional) && source < count; ++source)
    if (!factored || batch_.exceptional[source] != 0) expand_ordinarily(source, choice, postpones, tally);
  if (factored_) {
    factored_->memory().count_states(count);
    note_cost(factored, count, working_time() - start);
  }
  (*consumer_)(edges_, batch_, ids_.data());
  return count;
}

void KeyStepper::look_ahead(std::span<const StateId> sources, EdgeChoice choice, const Consumer& consumer) {
  Tally unused;
  while (!sources.empty()) sources = sources.subspan(expand(sources, choice, false, unused, consumer));
  postponed.clear();
  unknown = {};
}

bool KeyStepper::chooses_factored(std::size_t count) const {
  if (!factored_) return false;
  if (options_.stepping != Stepping::automatic || factored_cost_.states == 0) return true;
  const bool is_faster =
      ordinary_cost_.states == 0 || factored_cost_.per_state() < ordinary_cost_.per_state();
  const bool trial = count >= fewest_timed_sources && seconds_until_trial_ <= 0;
  return is_faster != trial;
}

void KeyStepper::note_cost(bool factored, std::size_t count, Clock::duration time) {
  if (count < fewest_timed_sources) return;
  const double seconds = std::chrono::duration<double>(time).count();
  const bool was_trial = seconds_until_trial_ <= 0;
  seconds_until_trial_ = was_trial ? seconds * time_between_trials : seconds_until_trial_ - seconds;
  // Trials are far apart, so the one before says little.
  const double weight = was_trial ? 1 - weight_of_past : weight_of_past;
  Cost& cost = factored ? factored_cost_ : ordinary_cost_;
  const double believed =
      cost.states == 0 || was_trial
          ? seconds
          : std::min(seconds, most_sudden_slowdown * cost.per_state() * static_cast<double>(count));
  cost = {cost.seconds * weight + believed, cost.states * weight + static_cast<double>(count)};
}

std::vector<StateId> KeyStepper::sources_of(const KeyWord* key, std::span<const StateId> sources) {
  std::vector<StateId> found;
  look_ahead(sources, EdgeChoice::all, [&](KeyEdges& edges, const SourceBatch&, const StateId* ids) {
    with_key_words(edges.words, [&](auto words) {
      const KeyWord* const targets = edges.targets.data();
      for (std::size_t edge = 0, count = edges.count; edge < count; ++edge)
        if (same_key(targets + edge * words, key, words)) [[unlikely]]
          found.push_back(ids[edges.sources[edge]]);
    });
  });
  return found;
}

/// Sorts them by shape.
void KeyStepper::load_sources(std::span<const StateId> sources) {
  const std::size_t count = sources.size();
  keys_.resize(most_sources * codec_.words());
  batch_.keys = keys_.data();
  std::ranges::copy(sources, ids_.begin());
  reader_.read(sources, keys_.data());
  if (!factored_) return;
  batch_.load_halves(count, codec_.words());
  batch_.join_codes(codec_, std::array{shape_field}, 0, count, shapes_.data());
  if (count == 0 || std::equal(shapes_.data() + 1, shapes_.data() + count, shapes_.data())) return;

  const std::array<std::uint32_t, most_sources> unsorted = shapes_;
  std::array<SourceIndex, KeyCodec::most_shapes + 1> starts;
  const std::uint32_t shapes = codec_.codes(shape_field);
  std::fill_n(starts.begin(), shapes + 1, 0);
  for (std::size_t i = 0; i < count; ++i) ++starts[unsorted[i] + 1];
  std::partial_sum(starts.begin(), starts.begin() + shapes, starts.begin());
  unsorted_keys_.assign(keys_.data(), keys_.data() + count * codec_.words());
  with_key_words(codec_.words(), [&](auto words) {
    for (std::size_t i = 0; i < count; ++i) {
      const SourceIndex to = starts[unsorted[i]]++;
      ids_[to] = sources[i];
      shapes_[to] = unsorted[i];
      copy_key(&keys_[to * words], &unsorted_keys_[i * words], words);
    }
  });
  batch_.load_halves(count, codec_.words());
}

void KeyStepper::expand_factored(std::size_t count, EdgeChoice choice) {
  std::fill_n(batch_.exceptional.begin(), count, 0);
  batch_.any_exceptional = batch_.deadlock = batch_.overflowed = false;
  const std::uint32_t* const shapes = shapes_.data();
  for (SourceIndex begin = 0, end = 0; begin != count; begin = end) {
    end = static_cast<SourceIndex>(std::upper_bound(shapes + begin, shapes + count, shapes[begin]) - shapes);
    factored_->expand(shapes[begin], begin, end, choice, batch_, edges_);
  }
}

void KeyStepper::expand_ordinarily(SourceIndex source, EdgeChoice choice, bool postpones, Tally& tally) {
  source_ = source;
  state_ = unpacker_.unpack(batch_.keys + source * codec_.words());
  state_tally_ = {};
  met_unknown_ = postpones;
  batch_.partial[source] = choice == EdgeChoice::ample ? 1 : 0;
  Expansion expansion = Expansion::partial;
  if (choice != EdgeChoice::rest) expansion = stepper_.expand(state_, successors_);
  if (choice != EdgeChoice::ample && expansion == Expansion::partial)
    stepper_.expand_rest(state_, successors_);
  if (expansion != Expansion::partial) batch_.partial[source] = 0;
  pack_successors();
  successors_.clear();
  if (met_unknown_) {
    postponed.push_back(ids_[source]);
    state_tally_.transitions = 0;
  }
  state_tally_.deadlock = expansion == Expansion::deadlock;
  tally.add(state_tally_);
}

void KeyStepper::pack_successors() {
  const KeyWord* const parent = batch_.keys + source_ * codec_.words();
  edges_.make_room(successors_.size());
  for (const Edge& edge : successors_.edges()) {
    state_tally_.edge_flags |= edge.flags;
    if (!edge.has_target()) continue;
    ++state_tally_.transitions;
    if (codec_.pack_successor(state_, parent, successors_.target(edge), edges_.target(edges_.count))) {
      if (edges_.labelled) edges_.labels[edges_.count] = EdgeLabel::of(edge);
      edges_.sources[edges_.count++] = source_;
    } else {
      codec_.note_unknown(successors_.target(edge), unknown);
      met_unknown_ = true;
    }
  }
  // One state may have millions of edges.
  if (!edges_.would_overflow(edges_.count)) return;
  (*consumer_)(edges_, batch_, ids_.data());
  edges_.count = 0;
}

}  // namespace trawl::engine
