#include "jobs/log/reader.hpp"

#include "jobs/log/converter.hpp"
#include "jobs/log/stream.hpp"

namespace trawl::logs {

LogReader::LogReader(ReaderOptions options) : options_(std::move(options)) {
  if (options_.paths.empty()) options_.paths = {"-"};
  // A log that is followed has no end to wait for.
  if (options_.follow) options_.sorted.clear();
  stream_ = open_stream(options_);
}

LogReader::~LogReader() = default;

std::string_view LogReader::gap() const {
  if (converter_ && converter_->holds_records()) return "the log was not read to its end";
  return stream_->has_lost_a_line() ? "a line was lost when the log was rotated" : "";
}

LogReader::Got LogReader::next(Block& block, Deadline deadline) {
  for (;;) {
    if (options_.interrupt != nullptr && *options_.interrupt) return Got::interrupt;
    if (converter_ && converter_->take(block)) return Got::lines;
    if (postponed_) {
      converter_.reset();
      block = std::move(postponed_->second);
      return std::exchange(postponed_, {})->first;
    }
    const Got got = stream_->next(block, deadline);
    if (got == Got::lines && needs_decoding(block.format)) {
      if (!converter_) converter_ = std::make_unique<Converter>(options_);
      converter_->feed(block);
    } else if (!converter_ || got == Got::silence || got == Got::interrupt) {
      return got;
    } else {
      converter_->finish();
      postponed_.emplace(got, std::move(block));
    }
  }
}

}  // namespace trawl::logs
