#include "engine/store/resize_lock.hpp"

#include <exception>
#include <thread>

namespace trawl::engine {

void ResizeLock::alone(const std::function<void()>& rebuild) {
  if (closed_.exchange(true)) return help();
  for (const Seat& seat : seats_) {
    while (seat.inside.load()) std::this_thread::yield();
  }
  std::exception_ptr failure;
  try {
    rebuild();
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  closed_.store(false);
  changed_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

void ResizeLock::share(std::uint64_t count, const std::function<void(std::uint64_t)>& part) {
  std::unique_lock lock(mutex_);
  part_ = &part;
  parts_ = count;
  parts_begun_ = parts_done_ = 0;
  changed_.notify_all();
  do_parts(lock);
  changed_.wait(lock, [&] { return parts_done_ == parts_; });
}

void ResizeLock::help() {
  std::unique_lock lock(mutex_);
  while (closed_.load()) {
    do_parts(lock);
    changed_.wait(lock, [&] { return !closed_.load() || parts_begun_ < parts_; });
  }
}

void ResizeLock::do_parts(std::unique_lock<std::mutex>& lock) {
  while (parts_begun_ < parts_) {
    const std::uint64_t index = parts_begun_++;
    lock.unlock();
    (*part_)(index);
    lock.lock();
    if (++parts_done_ == parts_) changed_.notify_all();
  }
}

}  // namespace trawl::engine
