#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>

#include "lang/promela/native/profile.hpp"
#include "model/hot_code.hpp"

namespace trawl::promela {

namespace c_interface {
struct tw_Context;
}
using NativeContext = c_interface::tw_Context;

/// A system's generated C, and the shared object that it becomes.
class NativeLibrary final : public HotCode {
 public:
  struct EntryPoints {
    int (*expand)(NativeContext*, const std::byte* state, std::uint32_t size, std::uint32_t only,
                  std::uint32_t except) = nullptr;
    int (*evaluate)(NativeContext*, const std::byte* state, std::uint32_t size,
                    std::uint64_t* values) = nullptr;
  };

  explicit NativeLibrary(System& system) : system_(system) {}
  ~NativeLibrary() override;
  NativeLibrary(const NativeLibrary&) = delete;
  NativeLibrary& operator=(const NativeLibrary&) = delete;

  [[nodiscard]] std::string source() const override;
  [[nodiscard]] bool required() const override { return system_.program.has_c(); }
  void adopt(const std::string& shared_object_path) override;
  [[nodiscard]] std::optional<Part> part_worth_compiling() override;

  [[nodiscard]] InterpreterProfile& profile() const noexcept { return profile_; }
  /// Of the last adopt(), or null. Acquire pairs with the release there, which publishes them.
  [[nodiscard]] const EntryPoints* entry_points() const noexcept {
    return latest_.load(std::memory_order_acquire);
  }
  /// One thread's executor. It leaves what is rare or cold to `interpreter`.
  [[nodiscard]] std::unique_ptr<Executor> executor(const EntryPoints& entry_points,
                                                   ProfiledInterpreter& interpreter,
                                                   std::span<std::uint8_t> coverage) const;

 private:
  System& system_;
  mutable InterpreterProfile profile_;
  std::atomic<const EntryPoints*> latest_ = nullptr;

  std::mutex mutex_;  // guards what follows
  // Threads may still be in an earlier part, so all of them stay.
  std::vector<void*> handles_;
  std::deque<EntryPoints> entry_points_;
  std::vector<Id> compiled_points_;
  /// The least allowance, in bytes of source, at which a part may be worth compiling.
  double next_try_ = 0;
};

}  // namespace trawl::promela
