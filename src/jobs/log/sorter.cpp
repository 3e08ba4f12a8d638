#include "jobs/log/sorter.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace trawl::logs {
namespace {

/// With these, merging takes a 500th of the log's size in memory, and a seek for some hundred records.
constexpr std::size_t batch_bytes = std::size_t{16} << 20;
constexpr std::streamoff read_ahead_bytes = 32 << 10;

}  // namespace

void Sorter::add(Converted record) {
  held_bytes_ += sizeof record + record.text.capacity();
  held_.push_back(std::move(record));
  if (held_bytes_ >= batch_bytes) spill();
}

void Sorter::sort_held() {
  std::ranges::stable_sort(held_, {}, [](const Converted& record) { return record.head.time; });
}

void Sorter::spill() {
  if (!folder_) {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
    file_.open(folder_.emplace().path() + "/batches",
               std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  }
  sort_held();
  Batch& batch = batches_.emplace_back(Batch{.next = file_.tellp()});
  for (const Converted& record : held_) {
    const std::size_t size = record.text.size();
    file_.write(reinterpret_cast<const char*>(&record.head), sizeof record.head);
    file_.write(reinterpret_cast<const char*>(&size), sizeof size) << record.text;
  }
  batch.end = file_.flush().tellp();
  held_.clear();
  held_bytes_ = 0;
}

void Sorter::read_ahead(Batch& batch) {
  if (batch.next == batch.end) return;
  file_.seekg(batch.next);
  for (const std::streamoff enough = std::min(batch.end, batch.next + read_ahead_bytes);
       batch.next < enough;) {
    Converted& record = batch.ahead.emplace_back();
    std::size_t size = 0;
    file_.read(reinterpret_cast<char*>(&record.head), sizeof record.head);
    file_.read(reinterpret_cast<char*>(&size), sizeof size);
    record.text.resize(size);
    file_.read(record.text.data(), static_cast<std::streamsize>(size));
    batch.next += static_cast<std::streamoff>(sizeof record.head + sizeof size + size);
  }
  std::ranges::reverse(batch.ahead);
}

std::optional<Converted> Sorter::take() {
  // Of equal times, that of the earlier batch comes first.
  const auto is_later = [this](std::size_t a, std::size_t b) {
    return std::pair(batches_[a].ahead.back().head.time, a) >
           std::pair(batches_[b].ahead.back().head.time, b);
  };
  if (!std::exchange(is_merging_, true)) {
    for (Batch& batch : batches_) read_ahead(batch);
    sort_held();
    std::ranges::reverse(held_);
    if (!held_.empty()) batches_.push_back({.ahead = std::move(held_)});
    heap_.resize(batches_.size());
    std::iota(heap_.begin(), heap_.end(), 0);
    std::ranges::make_heap(heap_, is_later);
  }
  if (heap_.empty()) return {};
  std::ranges::pop_heap(heap_, is_later);
  Batch& batch = batches_[heap_.back()];
  Converted first = std::move(batch.ahead.back());
  batch.ahead.pop_back();
  if (batch.ahead.empty()) read_ahead(batch);
  if (batch.ahead.empty())
    heap_.pop_back();
  else
    std::ranges::push_heap(heap_, is_later);
  return first;
}

}  // namespace trawl::logs
