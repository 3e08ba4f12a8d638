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

class NativeExecutor final : public Executor {
 public:
  NativeExecutor(const System& system, NativeLibrary::EntryPoints entry_points, Interpreter& interpreter,
                 std::span<std::uint8_t> coverage)
      : system_(system), entry_points_(entry_points), interpreter_(interpreter) {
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
    return interpreter_.expand({state, size}, selection, *out_) ? 1 : 0;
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
  if (handle_ != nullptr) dlclose(handle_);
}

std::string NativeLibrary::source() const { return generate_c(system_); }

void NativeLibrary::adopt(const std::string& shared_object_path) {
  if (handle_ != nullptr) return;
  handle_ = dlopen(shared_object_path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) explain_load_failure(system_.program, dlerror());
  if (required()) {
    // No Stepper has run yet, so the layout may still change.
    const std::uint32_t* (*sizes)() = nullptr;
    look_up(handle_, "trawl_c_sizes", sizes);
    look_up(handle_, "trawl_c_run", system_.c.run);
    look_up(handle_, "trawl_c_initialise", system_.c.initialise);
    look_up(handle_, "trawl_c_take_output", system_.c.take_output);
    look_up(handle_, "trawl_c_failure", system_.c.failure);
    lay_out(system_, {sizes(), system_.program.proctypes.size() + 1});
  }
  if (!system_.request.native) return;
  look_up(handle_, "trawl_expand", entry_points_.expand);
  look_up(handle_, "trawl_evaluate", entry_points_.evaluate);
  can_step_.store(true, std::memory_order_release);
}

std::unique_ptr<Executor> NativeLibrary::executor(Interpreter& interpreter,
                                                  std::span<std::uint8_t> coverage) const {
  return std::make_unique<NativeExecutor>(system_, entry_points_, interpreter, coverage);
}

}  // namespace trawl::promela
