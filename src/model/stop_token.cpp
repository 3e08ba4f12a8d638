#include "trawl/stop_token.hpp"

#include <utility>

namespace trawl {
namespace {

// Not in the header, where a program that links the shared library would get a copy of its own.
thread_local const StopToken* innermost_token = nullptr;

}  // namespace

StopToken::StopToken(std::function<bool()> stop_due)
    : stop_due_(std::move(stop_due)), outer_(std::exchange(innermost_token, this)) {}

StopToken::~StopToken() { innermost_token = outer_; }

bool StopToken::stop_requested() { return innermost_token != nullptr && innermost_token->stop_due_(); }

}  // namespace trawl
