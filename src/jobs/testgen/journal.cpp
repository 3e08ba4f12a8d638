// A part is a list of entries: `false`, a file's name (empty for the shard) and text; or `true` and a
// Written, which ends a stream.

#include "jobs/testgen/journal.hpp"

#include "jobs/common/watchdog.hpp"
#include "jobs/testgen/saved_generation.hpp"

namespace trawl::testgen {
namespace {

constexpr std::size_t bytes_per_part_of_journal = std::size_t{8} << 20;

}  // namespace

void Written::add(TestRange range) {
  if (!ranges.empty() && ranges.back().end == range.begin)
    ranges.back().end = range.end;
  else
    ranges.push_back(range);
}

void Written::add(const Written& more) {
  for (const TestRange& range : more.ranges) add(range);
  tally += more.tally;
  undecided += more.undecided;
  goals.insert(goals.end(), more.goals.begin(), more.goals.end());
  tidy(goals);
}

Journal::Journal(engine::Exchange& exchange, StageFolder& folder, suite::SuiteWriter& writer, bool merged)
    : writer_(writer), stage_(folder, SavedGeneration::journal_stage) {
  folder.read(SavedGeneration::journal_stage,
              merged ? StageFolder::Share::all_to_first_rank : StageFolder::Share::whole_streams,
              [&](std::string_view part) { copy_part(part); });
  writer.count(copied_.tally);
  for (const std::vector<TestRange>& ranges : engine::gather(exchange, copied_.ranges))
    done_.insert(done_.end(), ranges.begin(), ranges.end());
  std::ranges::sort(done_, {}, &TestRange::begin);
  writer.copy_to([this](std::string_view file, std::string_view text) { add_text(file, text); });
}

Journal::~Journal() { writer_.copy_to({}); }

void Journal::copy_part(std::string_view part) {
  for (engine::Unpacker in(iolts::as_state(part)); !in.done();) {
    if (in.get<bool>()) {
      Written written;
      engine::unpack(in, written);
      copied_.add(written);
      continue;
    }
    const std::string file(iolts::as_text(in.get_bytes()));
    const std::string_view text = iolts::as_text(in.get_bytes());
    file.empty() ? writer_.append(text) : writer_.write_test(file, text);
  }
}

void Journal::add_text(std::string_view file, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  engine::Packer out(part_);
  out.put(false);
  out.put_bytes(iolts::as_state(file));
  out.put_bytes(iolts::as_state(text));
  if (part_.size() < bytes_per_part_of_journal) return;
  stage_.add(iolts::as_text(part_));
  part_.clear();
}

void Journal::commit() {
  const Watchdog::Exemption saving;
  if (!unsaved_.ranges.empty()) {
    engine::Packer(part_).put(true);
    engine::pack(engine::Packer(part_), std::exchange(unsaved_, {}));
  }
  if (!part_.empty()) stage_.add(iolts::as_text(part_));
  part_.clear();
  stage_.commit();
}

}  // namespace trawl::testgen
