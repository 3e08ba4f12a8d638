#include "jobs/common/native.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <charconv>
#include <functional>
#include <utility>

#include "base/files.hpp"
#include "base/process.hpp"
#include "jobs/common/cache.hpp"
#include "jobs/common/interrupt.hpp"

namespace trawl {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds period_of_asking_hot_code = 10ms;
/// Ends every file in the cache, so that one cut short by a crash is never mapped.
constexpr std::size_t checksum_size = 32;

std::string machine_kind() {
  utsname system{};
  ::uname(&system);
  return system.machine;
}

std::vector<std::string> compiler_command() {
  std::vector<std::string> words = c_compiler();
  words.insert(words.end(), {"-O2", "-shared", "-fPIC", "-fwrapv", "-fno-strict-aliasing", "-w", "-pipe"});
  // Otherwise a function of the model that is named like one of the C library's would never be called.
  words.emplace_back("-Wl,-Bsymbolic");
  // The code goes to other nodes and into a shared cache, and a site's compiler may aim at the newest
  // processor unless it is told otherwise.
  const std::string machine = machine_kind();
  if (machine == "x86_64") words.emplace_back("-march=x86-64");
  if (machine == "aarch64") words.emplace_back("-march=armv8-a");
  return words;
}

/// The kind of processor counts, since a home folder may be shared by several.
std::string library_name(const std::string& source, bool part) {
  return content_key(fmt::format("{}\n{}\n{}", machine_kind(), shell_quoted(compiler_command()), source) +
                     (part ? "\npart" : "")) +
         ".so";
}

bool is_whole_library(std::string_view bytes) {
  return bytes.size() > checksum_size &&
         bytes.ends_with(content_key(bytes.substr(0, bytes.size() - checksum_size)));
}

/// dlopen() knows a library by its path, and descriptors are reused. So each path is spelled differently.
std::string fresh_path_to(const Descriptor& file) {
  static std::atomic<unsigned> spellings = 0;
  std::string path = "/proc/self/fd/";
  for (unsigned bits = ++spellings; bits != 0; bits /= 2) path += bits % 2 == 0 ? "./" : ".//";
  return path + std::to_string(file.get());
}

/// The compiler's first error, which `#line` has placed in the user's file.
Diagnostic embedded_c_error(std::string_view messages) {
  Diagnostic diagnostic{.message = "the embedded C does not compile"};
  if (const std::size_t mark = messages.find("error: "); mark != std::string_view::npos) {
    const std::size_t start = messages.rfind('\n', mark) + 1;
    const std::string_view line = messages.substr(start, messages.find('\n', mark) - start);
    diagnostic.message += fmt::format(": {}", line.substr(mark - start + 7));
    const std::size_t colon = line.find(':');
    if (std::from_chars(&line[colon] + 1, line.data() + line.size(), diagnostic.place.line).ec == std::errc())
      diagnostic.place.file = line.substr(0, colon);
  }
  constexpr std::size_t longest_quote = 2000;
  messages = messages.substr(0, std::min(messages.find_last_not_of('\n') + 1, longest_quote));
  diagnostic.hint = fmt::format("the C compiler says:\n{}", messages);
  return diagnostic;
}

}  // namespace

NativeBuild::NativeBuild(Session& session, NativeCode* code, Backend backend)
    : session_(session), code_(code) {
  if (code == nullptr || (backend == Backend::interpreter && !code->required())) return;
  const bool must_wait = code->required() || backend == Backend::native;
  const bool alone = session.exchange().size() == 1;

  Library library;
  if (session.is_root()) {
    source_ = code->source();
    HotCode* const hot = must_wait ? nullptr : dynamic_cast<HotCode*>(code);
    library = find_in_cache(false);
    if (library.bytes.empty() && hot != nullptr) library = find_in_cache(true);
    if (library.bytes.empty() || library.is_part) {
      compiler_ =
          std::jthread(std::bind_front(&NativeBuild::compile_in_turns, this, hot, alone && !must_wait));
      if (must_wait) library = await_compiler();
    }
  }
  share(library);
  awaited_ = !must_wait && !alone && (library.bytes.empty() || library.is_part);

  const bool failed =
      session.exchange().any(!library.failure.empty()) && !session.exchange().any(library.lacked_memory);
  if (failed && code->required() && !library.compiler_messages.empty())
    throw InputError(embedded_c_error(library.compiler_messages));
  if (failed && must_wait)
    throw SharedFailure(fmt::format("cannot run the model as native code: {}\n{}",
                                    library.failure.empty() ? "a rank could not load it" : library.failure,
                                    library.compiler_messages.substr(0, 2000)));
  warn_about(library);
}

NativeBuild::Library NativeBuild::find_in_cache(bool part) const {
  // A stored model may name the user's headers and not hold their text, whose changes the key would miss.
  if (source_.find("#include \"") != std::string::npos) return {};
  const std::optional<std::string> path = Cache("native").find(library_name(source_, part));
  if (!path) return {};
  Library library{.bytes = read_file(*path, SIZE_MAX), .path = *path, .is_part = part};
  return is_whole_library(library.bytes) ? library : Library();
}

NativeBuild::Library NativeBuild::compile(const HotCode::Part& part, const std::stop_token& stop) const {
  const TemporaryFolder folder;
  const std::string output = folder.path() + "/model.so";
  // A compiler that is killed leaves its own files behind, so they go into our folder.
  Command command{.arguments = compiler_command(),
                  .input = part.source,
                  .environment = {"TMPDIR=" + folder.path(), "LC_ALL=C"},
                  .is_dispensable = !code_->required()};
  command.arguments.insert(command.arguments.end(), {"-o", output, "-x", "c", "-"});
  const CommandResult result = run_command(command, stop);
  if (result.end == CommandResult::End::cancelled) return {};
  if (!result.succeeded())
    return {.failure = describe_failure(command, result),
            .compiler_messages = result.errors,
            .lacked_memory = result.end == CommandResult::End::out_of_memory};

  Library library{.bytes = read_file(output, SIZE_MAX), .is_part = !part.is_whole};
  library.bytes += content_key(library.bytes);
  library.path = Cache("native").keep(library_name(source_, library.is_part), library.bytes).value_or("");
  return library;
}

void NativeBuild::compile_in_turns(HotCode* hot, bool adopt_when_done, const std::stop_token& stop) {
  for (bool more = true; more;) {
    Library library;
    try {
      std::optional<HotCode::Part> part =
          hot == nullptr ? HotCode::Part{source_, true} : std::optional<HotCode::Part>();
      while (!part && !stop.stop_requested()) {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, stop, period_of_asking_hot_code, [] { return false; });
        lock.unlock();
        part = hot->part_worth_compiling();
      }
      if (stop.stop_requested() && hot != nullptr) return;
      library = compile(*part, stop);
    } catch (const std::exception& error) {
      library.failure = error.what();
    }
    if (adopt_when_done) adopt(library);
    more = library.is_part && library.failure.empty();
    const std::scoped_lock lock(mutex_);
    compiled_ = std::move(library);
    changed_.notify_all();
  }
}

std::optional<NativeBuild::Library> NativeBuild::take_compiled() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(compiled_, std::nullopt);
}

NativeBuild::Library NativeBuild::await_compiler() {
  for (std::unique_lock lock(mutex_);
       !changed_.wait_for(lock, 50ms, [&] { return compiled_.has_value(); });) {
    session_.console().progress("compiling the model");
    const bool late = session_.deadline() && std::chrono::steady_clock::now() >= *session_.deadline();
    // The search that follows sees the same reason to stop, and reports it.
    if (!code_->required() && (interrupt_flag() || late)) compiler_.request_stop();
  }
  return *take_compiled();
}

void NativeBuild::share(Library& library) {
  for (std::string* const text : {&library.bytes, &library.failure, &library.compiler_messages})
    session_.exchange().broadcast_text(*text, 0);
  library.is_part = session_.exchange().any(library.is_part);
  adopt(library);
}

void NativeBuild::adopt(Library& library) {
  if (library.bytes.empty()) return;
  // A profiler finds symbols only in a real file. But embedded C needs a copy of its own for its variables,
  // all parts have one path, other ranks may share no folder with us, and a folder may forbid execution.
  for (const bool from_file : {true, false}) {
    if (from_file && (library.path.empty() || code_->required() || library.is_part)) continue;
    try {
      const Descriptor copy = from_file ? Descriptor() : file_in_memory(library.bytes);
      code_->adopt(from_file ? library.path : fresh_path_to(copy));
      library.failure.clear();
      adopted_ = true;
      return;
    } catch (const InputError&) {
      // The embedded C lacks a definition, and does so on every rank.
      throw;
    } catch (const std::exception& error) {
      library.failure = error.what();
    }
  }
}

void NativeBuild::sync() {
  if (!awaited_) return;
  std::optional<Library> ready = take_compiled();
  if (!session_.exchange().any(ready.has_value())) return;
  Library library = std::move(ready).value_or(Library());
  share(library);
  awaited_ = library.is_part;
  warn_about(library);
}

bool NativeBuild::finish() {
  compiler_ = {};
  if (const std::optional<Library> library = take_compiled()) warn_about(*library);
  return adopted_;
}

void NativeBuild::warn_about(const Library& library) {
  if (!library.failure.empty())
    session_.warn({.message = "the search was interpreted, which is slower: " + library.failure,
                   .hint = library.lacked_memory
                               ? "the compiler counts towards --memory"
                               : "$CC names the C compiler, and --backend native shows its messages"});
  if (library.bytes.empty() || !library.path.empty() || !session_.is_root()) return;
  if (const Cache cache("native"); !cache.problem().empty())
    session_.warn({.message = "the compiled model is not kept for the next run: " + cache.problem(),
                   .hint = "$TRAWL_CACHE names another folder"});
}

std::shared_ptr<const Model> interpreted_model(Session& session, const Specification& specification,
                                               Request request) {
  request.native = false;
  std::shared_ptr<const Model> model = specification.build(request);
  NativeBuild(session, model->native_code(), Backend::interpreter).finish();
  return model;
}

}  // namespace trawl
