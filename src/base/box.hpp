#pragma once

#include <memory>
#include <utility>

namespace trawl {

/// Like std::optional, but it keeps its value on the heap. For a large member that most objects lack.
template <class Value>
class Box {
 public:
  Box() = default;
  explicit Box(Value value) : value_(std::make_unique<Value>(std::move(value))) {}
  Box(const Box& other) : value_(other ? std::make_unique<Value>(*other) : nullptr) {}
  Box(Box&&) noexcept = default;
  Box& operator=(const Box& other) {
    if (this != &other) *this = Box(other);
    return *this;
  }
  Box& operator=(Box&&) noexcept = default;
  ~Box() = default;

  [[nodiscard]] explicit operator bool() const noexcept { return value_ != nullptr; }
  [[nodiscard]] Value& operator*() noexcept { return *value_; }
  [[nodiscard]] const Value& operator*() const noexcept { return *value_; }
  [[nodiscard]] Value* operator->() noexcept { return value_.get(); }
  [[nodiscard]] const Value* operator->() const noexcept { return value_.get(); }

 private:
  std::unique_ptr<Value> value_;
};

}  // namespace trawl
