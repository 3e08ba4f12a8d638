#include "lang/promela/native/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <stdexcept>

#include "base/lexer.hpp"
#include "lang/promela/native/c_interface.hpp"
#include "lang/promela/native/generate.hpp"

namespace trawl::promela {
namespace {

constexpr std::int64_t unlimited_fuel = std::numeric_limits<std::int64_t>::max();
/// Enough for loops that end. Once one has been seen that does not, waiting that long in each state is a
/// waste.
constexpr std::int64_t usual_fuel = 1 << 20;
constexpr std::int64_t fuel_after_a_cycle = 1 << 10;
constexpr std::size_t most_trial_edges = 1 << 14;
/// Well within the stack of any worker thread.
constexpr std::size_t trial_stack = 512 << 10;

// The compiler takes a core from the search, and may have so many seconds for each that the interpreter has
// had.
constexpr double compiling_per_second = 2;
constexpr double urgent_compiling_per_second = 16;
constexpr double share_that_holds_search_up = 0.4;
/// Most searches are over by then, and a scout's first work is less.
constexpr double shortest_work_worth_compiling = 0.06;
/// Of gcc -O2, roughly.
constexpr double source_bytes_per_second = 50e3;
/// The tables of points are long, and cost the compiler next to nothing.
constexpr std::size_t free_bytes_per_point = 48;
/// The compiler needs about a thousand times as much memory.
constexpr double longest_hot_source = 200e3;

class NativeExecutor final : public Executor {
 public:
  NativeExecutor(const System& system, NativeLibrary::EntryPoints entry_points,
                 ProfiledInterpreter& interpreter, std::span<std::uint8_t> coverage)
      : system_(system),
        entry_points_(entry_points),
        profiled_(interpreter),
        interpreter_(interpreter.interpreter()) {
    context_ = {.coverage = coverage.data(),
                .fuel = unlimited_fuel,
                .host = this,
                .make_room = callback<&NativeExecutor::make_room>,
                .enlarge = callback<&NativeExecutor::enlarge>,
                .borrow = callback<&NativeExecutor::borrow>,
                .give_back = callback<&NativeExecutor::give_back>,
                .interpret = callback<&NativeExecutor::interpret>,
                .begin_trial = callback<&NativeExecutor::begin_trial>,
                .end_trial = callback<&NativeExecutor::end_trial>,
                .sample_d_step = callback<&NativeExecutor::sample_d_step>,
                .enabled = callback<&NativeExecutor::enabled>,
                .outranked = callback<&NativeExecutor::outranked>};
  }

  bool expand(StateView state, const Selection& selection, Successors& out) override {
    out_ = &out;
    context_.out = c_interface::to_c(out.cursor());
    context_.marks = selection.marks;
    context_.timeout = selection.timeout ? 1 : 0;
    context_.flags = selection.timeout ? edge_flag::timeout : 0;
    return entry_points_.expand(&context_, state.data(), static_cast<std::uint32_t>(state.size()),
                                selection.only, selection.except) != 0;
  }

  bool evaluate(StateView state, bool timeout, std::span<std::uint64_t> values) override {
    if (entry_points_.evaluate == nullptr) return interpreter_.evaluate(state, timeout, values);
    context_.timeout = timeout ? 1 : 0;
    return entry_points_.evaluate(&context_, state.data(), static_cast<std::uint32_t>(state.size()),
                                  values.data()) != 0;
  }

 private:
  template <auto member, class Result, class... Arguments>
  static Result callback(NativeContext* context, Arguments... arguments) {
    return (static_cast<NativeExecutor*>(context->host)->*member)(arguments...);
  }

  [[nodiscard]] bool in_trial() const noexcept { return context_.stack_floor != nullptr; }

  void make_room(std::uint32_t size) {
    if (!in_trial()) return out_->make_room(size);
    if (trial_.size() >= most_trial_edges) {
      context_.fuel = 0;
      trial_.clear();
    }
    trial_.make_room(size);
  }

  void enlarge(std::uint32_t size, std::uint32_t new_size) {
    Successors::Cursor& cursor = c_interface::from_c(context_.out);
    Edge edge = *cursor.next_edge;
    const State bytes(cursor.next_byte, cursor.next_byte + size);
    make_room(new_size);
    edge.offset = static_cast<std::uint32_t>(cursor.next_byte - cursor.bytes);
    *cursor.next_edge = edge;
    std::ranges::copy(bytes, cursor.next_byte);
  }

  std::byte* borrow(std::uint32_t size) {
    if (loans_ == lent_.size()) lent_.emplace_back();
    lent_[loans_].resize(size);
    return lent_[loans_++].data();
  }

  void give_back() { --loans_; }

  int interpret(const std::byte* state, std::uint32_t size, std::uint32_t pid) {
    const Selection selection{.only = pid, .timeout = context_.timeout != 0, .marks = context_.marks};
    return profiled_.expand({state, size}, selection, *out_) ? 1 : 0;
  }

  void begin_trial() {
    trial_.clear();
    context_.out = c_interface::to_c(trial_.cursor());
    context_.fuel = interpreter_.met_cycle() ? fuel_after_a_cycle : usual_fuel;
    context_.stack_floor = static_cast<const char*>(__builtin_frame_address(0)) - trial_stack;
  }

  void end_trial(const std::byte* state, std::uint32_t size, std::uint32_t pid) {
    const bool finished = std::exchange(context_.fuel, unlimited_fuel) > 0;
    context_.out = c_interface::to_c(out_->cursor());
    context_.stack_floor = nullptr;
    if (!finished) {
      interpret(state, size, pid);
      return;
    }
    for (const Edge& held : trial_.edges()) {
      Edge& edge = out_->add(trial_.target(held));
      const std::uint32_t offset = edge.offset;
      edge = held;
      edge.offset = offset;
    }
  }

  int sample_d_step(const std::byte* state, std::uint32_t size, std::uint32_t point, std::uint32_t sample) {
    if (sample == 1) repeats_.reset();
    const RepeatDetector::Verdict verdict = repeats_.sample({state, size}, point);
    if (verdict == RepeatDetector::Verdict::go_on) return 0;
    if (verdict == RepeatDetector::Verdict::repeats) return edge_flag::error;
    const Program& program = system_.program;
    system_.abandoned->add(program.steps[program.points[point].options.front().step].place);
    return edge_flag::gave_up;
  }

  Machine& machine_at(const std::byte* state, std::uint32_t size) {
    Machine& machine = interpreter_.machine();
    machine.open({state, size});
    machine.timeout = context_.timeout != 0;
    return machine;
  }

  int enabled(const std::byte* state, std::uint32_t size, std::int32_t other, std::uint32_t asker) {
    try {
      return machine_at(state, size).enabled(other, asker) ? 1 : 0;
    } catch (const RunTimeError&) {
      return 2;
    }
  }

  int outranked(const std::byte* state, std::uint32_t size, std::uint32_t pid) {
    return machine_at(state, size).outranked(pid) ? 1 : 0;
  }

  NativeContext context_{};
  const System& system_;
  NativeLibrary::EntryPoints entry_points_;
  ProfiledInterpreter& profiled_;
  Interpreter& interpreter_;
  Successors* out_ = nullptr;
  Successors trial_;
  std::deque<State> lent_;
  std::size_t loans_ = 0;
  RepeatDetector repeats_;
};

template <class Function>
void look_up(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) throw std::runtime_error(dlerror());
}

/// Throws InputError, at the name's first use, if the embedded C needs something that nothing defines.
[[noreturn]] void explain_load_failure(const Program& program, const std::string& failure) {
  constexpr std::string_view mark = "undefined symbol: ";
  const std::size_t at = failure.find(mark);
  if (at == std::string::npos || !program.has_c()) throw std::runtime_error(failure);
  const std::string name = failure.substr(at + mark.size());
  Diagnostic error{.message = "the embedded C uses '" + name + "', which nothing defines",
                   .hint = "define it in a c_code block outside the proctypes, or include its .c file there"};
  const LexerRules rules{.characters = true};
  for (const auto* const list : {&program.c_snippets, &program.c_declarations}) {
    for (const CSnippet& snippet : *list) {
      const std::string code = snippet.precondition + ' ' + snippet.code;
      for (const Token& token : Lexer(code, 0, rules).all()) {
        if (!token.is(name)) continue;
        error.place = {snippet.place.file, snippet.place.line + token.where.line - 1};
        throw InputError(error);
      }
    }
  }
  // Then a header uses it.
  if (!program.c_declarations.empty()) error.place = program.c_declarations.front().place;
  throw InputError(error);
}

}  // namespace

NativeLibrary::~NativeLibrary() {
  for (void* const handle : handles_) dlclose(handle);
}

std::string NativeLibrary::source() const { return generate_c(system_); }

void NativeLibrary::adopt(const std::string& shared_object_path) {
  const std::scoped_lock lock(mutex_);
  if (required() && !handles_.empty()) return;
  void* const handle = dlopen(shared_object_path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) explain_load_failure(system_.program, dlerror());
  handles_.push_back(handle);
  if (required()) {
    // No Stepper has run yet, so the layout may still change.
    const std::uint32_t* (*sizes)() = nullptr;
    look_up(handle, "trawl_c_sizes", sizes);
    look_up(handle, "trawl_c_run", system_.c.run);
    look_up(handle, "trawl_c_initialise", system_.c.initialise);
    look_up(handle, "trawl_c_take_output", system_.c.take_output);
    look_up(handle, "trawl_c_failure", system_.c.failure);
    lay_out(system_, {sizes(), system_.program.proctypes.size() + 1});
  }
  if (!system_.request.native) return;
  EntryPoints& entry_points = entry_points_.emplace_back();
  look_up(handle, "trawl_expand", entry_points.expand);
  if (!is_large(system_)) look_up(handle, "trawl_evaluate", entry_points.evaluate);
  if (const auto* const points = static_cast<const Id*>(dlsym(handle, "trawl_points")))
    compiled_points_.assign(points + 1, points + 1 + points[0]);
  profile_.restart();
  latest_.store(&entry_points, std::memory_order_release);
}

std::optional<HotCode::Part> NativeLibrary::part_worth_compiling() {
  const InterpreterProfile::Summary work = profile_.summary();
  const bool holds_search_up = work.seconds > share_that_holds_search_up * work.elapsed_seconds;
  const double allowance = work.seconds *
                           (holds_search_up ? urgent_compiling_per_second : compiling_per_second) *
                           source_bytes_per_second;
  const std::scoped_lock lock(mutex_);
  if (work.seconds < shortest_work_worth_compiling || allowance < next_try_) return std::nullopt;

  Part part{.is_whole = !is_large(system_)};
  std::vector<Id> points = compiled_points_;
  for (const Id point : work.hot_points)
    if (std::ranges::find(compiled_points_, point) == compiled_points_.end()) points.push_back(point);
  // What the interpreter still does is then its own work, as events are.
  const bool is_in_vain = !part.is_whole && points.size() == compiled_points_.size();
  if (!is_in_vain) {
    const auto bytes = static_cast<std::size_t>(std::min(allowance / 2, longest_hot_source));
    part.source =
        part.is_whole ? source() : generate_c_for(system_, points, compiled_points_.size() + 1, bytes);
  }
  const auto size = static_cast<double>(
      part.source.size() - std::min(part.source.size(), free_bytes_per_point * system_.layout.points.size()));
  if (is_in_vain || size > allowance) {
    next_try_ = is_in_vain ? 2 * allowance : size;
    return std::nullopt;
  }
  // The next part has this one in it, and should have as much again.
  next_try_ = part.is_whole || allowance / 2 > longest_hot_source ? std::numeric_limits<double>::infinity()
                                                                  : 4 * size;
  return part;
}

std::unique_ptr<Executor> NativeLibrary::executor(const EntryPoints& entry_points,
                                                  ProfiledInterpreter& interpreter,
                                                  std::span<std::uint8_t> coverage) const {
  return std::make_unique<NativeExecutor>(system_, entry_points, interpreter, coverage);
}

}  // namespace trawl::promela
