#include "engine/stepping/factored_steps.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace trawl::engine {
namespace {

constexpr auto all_sources = [] {
  std::array<SourceIndex, most_sources> sources{};
  std::iota(sources.begin(), sources.end(), 0);
  return sources;
}();
constexpr std::array<std::uint32_t, most_sources> same_point{};

}  // namespace

FactoredSteps::FactoredSteps(FactoredStepper& stepper, const KeyCodec& codec, MemoryBudget& budget,
                             const StepMemory::Options& options)
    : codec_(codec),
      rules_(stepper.rules()),
      questioner_(stepper, codec),
      memory_(questioner_, budget, options),
      codec_version_(codec.version()) {
  if (rules_.symmetry != nullptr) canonicaliser_.emplace(*rules_.symmetry, codec, memory_);
}

void FactoredSteps::expand(std::uint32_t shape, SourceIndex begin, SourceIndex end, EdgeChoice choice,
                           SourceBatch& batch, KeyEdges& out) {
  if (std::exchange(codec_version_, codec_.version()) != codec_.version()) memory_.follow_codec();
  batch_ = &batch;
  begin_ = begin;
  end_ = end;
  SourceList sources;
  sources.count = end - begin;
  std::copy_n(all_sources.begin() + begin, sources.count, sources.members.begin());
  if (!enter_shape(shape)) {
    for (const SourceIndex source : sources) batch.leave_to_stepper(source);
    return;
  }
  const auto is_usual = [&](SourceIndex source) { return batch.exceptional[source] == 0; };

  // What is asked marks coverage, so nothing is asked that the Stepper would not have executed.
  if (rules_.has_watcher) {
    watcher_moves_.reset(out.words, out.labelled);
    ask_all(shape_->watcher, Question::Kind::watcher, sources, watcher_moves_);
    note_sources(watcher_moves_, 0);
    sources.keep_if(
        [&](SourceIndex source) { return (has_edge_[source] & ~batch.exceptional[source]) != 0; });
    steps_.reset(out.words, out.labelled);
  }
  KeyEdges& steps = rules_.has_watcher ? steps_ : out;
  const std::size_t first = steps.count;

  using Ample = FactoredStepper::Ample;
  if (rules_.ample == Ample::complete || (rules_.ample == Ample::partial && choice != EdgeChoice::all)) {
    SourceList without_ample_set = sources;
    expand_ample(without_ample_set, choice, steps);
    if (choice == EdgeChoice::rest) {
      steps.count = first;
      sources.keep_if(is_usual);
    } else {
      sources = without_ample_set;
    }
  }
  const std::size_t after_ample = steps.count;
  for (std::uint32_t actor = 0; actor < shape_->actors.size() && sources.count > 0; ++actor) {
    turn_to(actor);
    if (choice != EdgeChoice::rest) {
      ask_actor(actor, Question::Kind::steps, sources, steps);
      continue;
    }
    SourceList others = sources;
    others.keep_if([&](SourceIndex source) { return ample_actors_[source] != actor; });
    ask_actor(actor, Question::Kind::steps, others, steps);
  }
  if (choice != EdgeChoice::rest) note_sources(steps, first);
  if (choice != EdgeChoice::rest && std::memchr(&has_edge_[begin], 0, end - begin) != nullptr) {
    sources.keep_if([&](SourceIndex source) { return (has_edge_[source] | batch.exceptional[source]) == 0; });
    ask_all(shape_->ending, Question::Kind::ending, sources, steps);
  }

  if (steps.labelled && (rules_.actor_marks | rules_.ample_mark) != 0) {
    for (std::size_t edge = first; edge < after_ample; ++edge) {
      EdgeLabel& label = steps.labels[edge];
      label.marks |= (label.actors << rules_.actor_shift & rules_.actor_marks) | rules_.ample_mark;
    }
    add_fairness_marks(steps, after_ample);
  }
  const std::size_t first_out = rules_.has_watcher ? out.count : first;
  if (rules_.has_watcher) combine_with_watcher(out);
  // Columns write codes that mean nothing yet for an exceptional source. No canonicaliser may learn those.
  if (batch.any_exceptional) out.drop_sources(first_out, batch.exceptional);
  if (!canonicaliser_) return;
  canonicaliser_->apply(out, first_out, batch);
  if (batch.any_exceptional) out.drop_sources(first_out, batch.exceptional);
}

bool FactoredSteps::enter_shape(std::uint32_t code) {
  if (shapes_.size() <= code) shapes_.resize(code + 1);
  std::optional<Shape>& shape = shapes_[code];
  if (!shape) {
    if (!memory_.charge(0)) return false;
    shape = {.ending = memory_.add_node({Question::Kind::ending}),
             .watcher = memory_.add_node({Question::Kind::watcher})};
    const StateView state = questioner_.state_of(batch_->keys + begin_ * codec_.words());
    for (const FactoredStepper::Control control : questioner_.stepper().controls(state)) {
      Actor& actor = shape->actors.emplace_back(Actor{control});
      for (std::uint32_t byte = 0; byte < control.size; ++byte)
        actor.fields.push_back(codec_.field_at(control.offset + byte, state.size()));
      memory_.charge(sizeof actor);
    }
  }
  shape_ = &*shape;
  return true;
}

void FactoredSteps::turn_to(std::uint32_t number) {
  Actor& actor = shape_->actors[number];
  const unsigned bits = batch_->join_codes(codec_, actor.fields, begin_, end_, point_codes_.data());
  if (const std::size_t codes = std::size_t{1} << bits; actor.steps.size() != codes) {
    memory_.charge((codes - actor.steps.size()) * sizeof(Point));
    actor.steps.assign(codes, unvisited);
    actor.vetoes.assign(codes, unvisited);
  }
}

FactoredSteps::Point FactoredSteps::visit(std::uint32_t number, SourceIndex source) {
  Actor& actor = shape_->actors[number];
  const StateView state = questioner_.state_of(batch_->keys + source * codec_.words());
  std::uint32_t value = 0;
  std::memcpy(&value, state.data() + actor.control.offset, actor.control.size);
  Point& point = actor.points_by_value[value];
  if (point.steps == unvisited) {
    FactoredStepper& stepper = questioner_.stepper();
    point = {StepMemory::no_node, StepMemory::no_node};
    if (const std::uint32_t parts = stepper.parts(state, number); parts > 0)
      point.steps = memory_.add_node({Question::Kind::steps, number, {0, parts}});
    const auto actors = static_cast<std::uint32_t>(shape_->actors.size());
    if (rules_.ample != FactoredStepper::Ample::never && stepper.may_be_ample(state, number))
      point.vetoes = memory_.add_node({Question::Kind::vetoes, number, {0, actors}});
  }
  actor.steps[point_codes_[source]] = point.steps;
  actor.vetoes[point_codes_[source]] = point.vetoes;
  return point;
}

void FactoredSteps::ask_actor(std::uint32_t number, Question::Kind kind, const SourceList& sources,
                              KeyEdges& out) {
  const bool of_steps = kind == Question::Kind::steps;
  const std::span<const NodeId> nodes =
      of_steps ? shape_->actors[number].steps : shape_->actors[number].vetoes;
  // A process that has ended stands at one point in all states.
  const std::uint32_t* const points = point_codes_.data();
  if (nodes[points[begin_]] == StepMemory::no_node &&
      std::equal(points + begin_ + 1, points + end_, points + begin_))
    return;
  const auto find_node = [this, number, of_steps](SourceIndex source) {
    const Point point = visit(number, source);
    return of_steps ? point.steps : point.vetoes;
  };
  answer({sources, points, nodes, find_node},
         {kind, number, {0, static_cast<std::uint32_t>(shape_->actors.size())}}, out);
}

void FactoredSteps::ask_all(NodeId node, Question::Kind kind, const SourceList& sources, KeyEdges& out) {
  answer({sources, same_point.data(), {&node, 1}, {}}, {kind}, out);
}

void FactoredSteps::answer(const StepMemory::Asks& asks, const Question& direct_question, KeyEdges& out) {
  if (asks.sources.count == 0) return;
  const std::size_t first = out.count;
  memory_.answer(asks, *batch_, out, unanswered_);
  if (unanswered_.empty()) return;

  std::array<std::uint8_t, most_sources> is_unanswered{};
  for (const SourceIndex source : unanswered_) is_unanswered[source] = 1;
  out.drop_sources(first, is_unanswered);
  for (const SourceIndex source : unanswered_) {
    if (std::exchange(is_unanswered[source], 0) == 0) continue;
    const Reply& reply = questioner_.ask_directly(direct_question, batch_->keys + source * out.words);
    if (reply.kind == Reply::Kind::deadlock) {
      batch_->deadlock = true;
    } else if (reply.kind != Reply::Kind::edges) {
      batch_->leave_to_stepper(source);
    } else if (out.would_overflow(reply.edges.count)) {
      batch_->overflow_with(source);
    } else {
      for (std::size_t edge = 0; edge < reply.edges.count; ++edge)
        out.add(reply.edges.target(edge), source, reply.edges.labels[edge]);
    }
  }
  unanswered_.clear();
}

void FactoredSteps::note_sources(const KeyEdges& edges, std::size_t first) {
  std::uint8_t* const has_edge = has_edge_.data();
  std::fill(has_edge + begin_, has_edge + end_, 0);
  const SourceIndex* const sources = edges.sources.data();
#pragma GCC unroll 4
  for (std::size_t edge = first, end = edges.count; edge < end; ++edge) has_edge[sources[edge]] = 1;
}

/// Leaves in `sources` those that have no ample set.
void FactoredSteps::expand_ample(SourceList& sources, EdgeChoice choice, KeyEdges& out) {
  SourceBatch& batch = *batch_;
  const auto is_open = [&](SourceIndex source) {
    return (has_edge_[source] | batch.exceptional[source]) == 0;
  };
  const std::uint8_t partial =
      rules_.ample == FactoredStepper::Ample::partial && choice == EdgeChoice::ample ? 1 : 0;
  for (auto actor = static_cast<std::uint32_t>(shape_->actors.size()); actor-- > 0 && sources.count > 0;) {
    turn_to(actor);
    SourceList candidates = sources;
    candidates.keep_if([&, nodes = shape_->actors[actor].vetoes.data()](SourceIndex source) {
      if (nodes[point_codes_[source]] == unvisited) [[unlikely]]
        visit(actor, source);
      return nodes[point_codes_[source]] != StepMemory::no_node;
    });
    if (candidates.count == 0) continue;
    vetoed_.reset(out.words, false);
    ask_actor(actor, Question::Kind::vetoes, candidates, vetoed_);
    note_sources(vetoed_, 0);
    candidates.keep_if(is_open);
    const std::size_t first = out.count;
    ask_actor(actor, Question::Kind::steps, candidates, out);
    if (out.count == first && !batch.any_exceptional) continue;
    note_sources(out, first);
    sources.keep_if(is_open);
    for (std::size_t edge = first; edge < out.count; ++edge) {
      ample_actors_[out.sources[edge]] = actor;
      batch.partial[out.sources[edge]] = partial;
    }
  }
}

void FactoredSteps::add_fairness_marks(KeyEdges& out, std::size_t first) {
  std::array<std::uint64_t, most_sources> able;
  std::fill(able.begin() + begin_, able.begin() + end_, 0);
  for (std::size_t edge = first; edge < out.count; ++edge)
    able[out.sources[edge]] |= out.labels[edge].initiator;
  for (std::size_t edge = first; edge < out.count; ++edge) {
    EdgeLabel& label = out.labels[edge];
    label.marks |= (label.actors | ~able[out.sources[edge]]) << rules_.actor_shift & rules_.actor_marks;
  }
}

/// Each turn pairs every step with one more move of its source, and keeps the steps that have moves left.
void FactoredSteps::combine_with_watcher(KeyEdges& out) {
  constexpr std::uint32_t no_move = ~std::uint32_t{0};
  std::array<std::uint32_t, most_sources> first_move;
  std::fill(first_move.begin() + begin_, first_move.begin() + end_, no_move);
  next_moves_.resize(watcher_moves_.count);
  pairs_.resize(steps_.count);
  with_key_words(out.words, [&](auto words) {
    KeyWord* const flips = watcher_moves_.targets.data();
    for (std::uint32_t move = 0; move < watcher_moves_.count; ++move) {
      const SourceIndex source = watcher_moves_.sources[move];
      next_moves_[move] = std::exchange(first_move[source], move);
      xor_keys(flips + move * words, flips + move * words, batch_->keys + source * words, words);
    }
    std::uint64_t* const pairs = pairs_.data();
    const SourceIndex* const step_sources = steps_.sources.data();
    const KeyWord* const step_targets = steps_.targets.data();
    const std::uint32_t* const next_moves = next_moves_.data();
    for (std::uint64_t step = 0; step < steps_.count; ++step)
      pairs[step] = step << 32 | first_move[step_sources[step]];

    for (std::size_t count = steps_.count, left = 0; count > 0; count = std::exchange(left, 0)) {
      if (out.would_overflow(count)) {
        for (std::size_t k = 0; k < count; ++k) batch_->overflow_with(step_sources[pairs[k] >> 32]);
        return;
      }
      out.make_room(count);
      for (std::size_t k = 0; out.labelled && k < count; ++k) {
        out.labels[out.count + k].marks = steps_.labels[pairs[k] >> 32].marks |
                                          watcher_moves_.labels[static_cast<std::uint32_t>(pairs[k])].marks;
      }
      KeyWord* const targets = out.target(out.count);
      SourceIndex* const sources = out.sources.data() + out.count;
      out.count += count;
      for (std::size_t k = 0; k < count; ++k) {
        const std::uint64_t step = pairs[k] >> 32;
        const auto move = static_cast<std::uint32_t>(pairs[k]);
        xor_keys(targets + k * words, step_targets + step * words, flips + move * words, words);
        sources[k] = step_sources[step];
        pairs[left] = step << 32 | next_moves[move];
        left += next_moves[move] != no_move ? 1 : 0;
      }
    }
  });
}

}  // namespace trawl::engine
