#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "jobs/common/session.hpp"
#include "model/hot_code.hpp"
#include "model/specification.hpp"

namespace trawl {

/// Gets a model's native code from the cache or the C compiler, on rank 0, and has every rank adopt it.
class NativeBuild {
 public:
  /// Collective. It waits for the compiler if the code is required or the back end is Backend::native.
  /// Otherwise the compiler runs beside the search, as often as HotCode finds it worth while.
  NativeBuild(Session& session, NativeCode* code, Backend backend);

  /// Whether sync() has anything to do; the same on all ranks.
  [[nodiscard]] bool needs_sync() const noexcept { return awaited_; }
  /// Collective. Passes the code on to all ranks, if it is ready.
  void sync();
  /// Kills the compiler if it is still at work. Returns whether the code was adopted.
  bool finish();

 private:
  /// A shared object, or else why there is none.
  struct Library {
    std::string bytes;
    std::string path;  ///< in rank 0's cache, if it is there
    std::string failure;
    std::string compiler_messages;
    bool lacked_memory = false;
    bool is_part = false;  ///< of HotCode, so another may follow
  };

  [[nodiscard]] Library compile(const HotCode::Part& part, const std::stop_token& stop) const;
  [[nodiscard]] Library find_in_cache(bool part) const;
  /// The work of compiler_. Without `hot` it compiles all of the source, at once.
  void compile_in_turns(HotCode* hot, bool adopt_when_done, const std::stop_token& stop);
  [[nodiscard]] std::optional<Library> take_compiled();
  [[nodiscard]] Library await_compiler();
  /// Collective.
  void share(Library& library);
  void adopt(Library& library);
  void warn_about(const Library& library);

  Session& session_;
  NativeCode* code_;
  bool awaited_ = false;
  std::atomic<bool> adopted_ = false;
  std::string source_;  ///< on rank 0
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Library> compiled_;  ///< guarded by the mutex
  std::jthread compiler_;            ///< last, so that it ends first
};

/// Collective. A model that can step at once: interpreted, with any C code of its own compiled.
[[nodiscard]] std::shared_ptr<const Model> interpreted_model(Session& session,
                                                             const Specification& specification,
                                                             Request request = {});

}  // namespace trawl
