#pragma once

#include <atomic>
#include <memory>

#include "lang/promela/run/interpreter.hpp"
#include "trawl/model.hpp"

namespace trawl::promela {

namespace c_interface {
struct tw_Context;
}
using NativeContext = c_interface::tw_Context;

/// A system's generated C, and the shared object that it becomes.
class NativeLibrary final : public NativeCode {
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

  /// Acquire pairs with the release in adopt(), which publishes the entry points.
  [[nodiscard]] bool can_step() const noexcept { return can_step_.load(std::memory_order_acquire); }
  /// One thread's executor. It leaves what is rare to `interpreter`.
  [[nodiscard]] std::unique_ptr<Executor> executor(Interpreter& interpreter,
                                                   std::span<std::uint8_t> coverage) const;

 private:
  System& system_;
  void* handle_ = nullptr;
  EntryPoints entry_points_;
  std::atomic<bool> can_step_ = false;
};

}  // namespace trawl::promela
