#include "engine/checkpoint/checkpointer.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "base/files.hpp"
#include "engine/checkpoint/key_blocks.hpp"
#include "engine/common/hash.hpp"
#include "engine/net/collectives.hpp"

namespace trawl::engine {
namespace {

constexpr std::string_view state_file_prefix = "states-";
/// Well within the usual limit of 1,024 descriptors, of which MPI takes some.
constexpr std::size_t most_open_files = 256;

/// Runs `step` on all ranks. Returns the message of a failure to write on any.
std::optional<std::string> write_together(Exchange& exchange, const std::function<void()>& step) {
  const auto failure = first_failure<std::system_error>(exchange, step);
  return failure ? std::optional(failure->message()) : std::nullopt;
}

void read_together(Exchange& exchange, const std::function<void()>& step) {
  if (const auto failure = first_failure<InputError>(exchange, step)) {
    throw InputError(failure->message(), damaged_checkpoint({}, {}).diagnostic().hint);
  }
}

/// Puts the folder's names on disk, so that a power cut cannot undo an earlier step and keep a later one.
/// Some network file systems refuse, having done so already.
void sync_folder(const std::string& path) {
  if (const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); folder)
    fsync(folder.get());
}

/// Hashes all edges along a fixed random walk, and the shapes of its states. It is part of the stored format.
std::pair<std::uint64_t, std::uint64_t> probe_model(const Model& model) {
  const StateLayout layout = model.layout();
  std::string shapes = std::to_string(layout.suffix);
  const std::unique_ptr<Stepper> stepper = model.stepper();
  Scanner scanner(*stepper);
  std::uint64_t probe = 0;
  std::uint64_t edges = 0;
  std::optional<State> next;
  std::uint64_t least = 0;
  const Scanner::Visit visit = [&](std::uint32_t /*choice*/, const Edge& edge, StateView target) {
    ++edges;
    probe = mix(probe + edge.flags, edge.marks);
    if (!edge.has_target()) return;
    probe = XXH3_64bits_withSeed(target.data(), target.size(), probe);
    if (next && probe >= least) return;
    least = probe;
    next.emplace(target.begin(), target.end());
  };
  for (int step = 0; step < 1000 && edges < 10'000; ++step) {
    if (const std::optional<State> state = std::exchange(next, std::nullopt)) {
      if (layout.shape) layout.shape(*state, shapes);
      probe += static_cast<std::uint64_t>(scanner.all_edges(*state, visit));
    } else {
      scanner.initial_edges(visit);
    }
  }
  return {probe, XXH3_64bits(shapes.data(), shapes.size())};
}

}  // namespace

Checkpointer::Checkpointer(const Model& model, const SearchOptions& options, WorkerPool& workers,
                           VisitedStates& visited)
    : options_(options),
      where_(*options.checkpoint),
      workers_(workers),
      exchange_(workers.exchange()),
      visited_(visited),
      manifest_{.key = where_.key, .watched = sought_faults(options, {})},
      next_save_(last_save_ + where_.period) {
  if (!visited.exact() || options.strategy != Strategy::breadth_first) {
    throw InputError("only a breadth-first search with an exact store can keep a checkpoint");
  }
  std::tie(manifest_.model_probe, layout_probe_) = probe_model(model);
  std::optional<std::string> bytes;
  read_together(exchange_, [&] {
    if (exchange_.rank() == 0) bytes = read_manifest_bytes(where_.folder);
  });
  if (!exchange_.any(bytes.has_value())) return;
  std::string shared = std::move(bytes).value_or("");
  exchange_.broadcast_text(shared, 0);

  Manifest found = decode_manifest(shared, where_.folder);
  const std::string name = "the checkpoint in " + where_.folder;
  const std::string elsewhere = "choose another folder, or remove this one to start again";
  if (found.key != where_.key) throw InputError(name + " belongs to another model or property", elsewhere);
  if ((manifest_.watched & ~found.watched) != 0) {
    throw InputError(name + " is of a search that ignored a kind of fault which this one looks for",
                     elsewhere);
  }
  if (found.model_probe != manifest_.model_probe) {
    throw InputError(name + " holds states in a form that this version of trawl does not give the model",
                     "resume it with the version that wrote it, or remove it to start again");
  }
  found.watched = manifest_.watched;
  manifest_ = std::move(found);
}

std::string Checkpointer::path_of(std::uint64_t serial, std::uint64_t rank) const {
  return where_.folder + "/" + std::string(state_file_prefix) + std::to_string(serial) + "-" +
         std::to_string(rank);
}

std::vector<StateFileReader> Checkpointer::readers_for(const FileSet& files) const {
  std::vector<StateFileReader> readers;
  for (auto writer = static_cast<std::size_t>(exchange_.rank()); writer < files.lengths.size();
       writer += static_cast<std::size_t>(exchange_.size())) {
    readers.emplace_back(path_of(files.serial, writer), files.lengths[writer],
                         readers.size() < most_open_files);
  }
  return readers;
}

Stop Checkpointer::resume(SearchTotals& totals) {
  if (const FileSet& last = manifest_.runs.back(); has_usable_keys(last))
    visited_.start_packed(*last.dictionary);
  Stop stop = Stop::none;
  for (const FileSet& files : manifest_.runs) {
    if (stop == Stop::none) stop = load_levels(files);
  }
  Levels& levels = visited_.levels();
  if (stop != Stop::none) {
    levels.truncate(0);
    return stop;
  }
  const std::uint64_t states = exchange_.reduce(levels.states_here(), Reduce::sum);
  if (states != manifest_.summary.states || states != levels.states()) {
    throw damaged_checkpoint(manifest_path(where_.folder),
                             "does not count the states that the other files hold");
  }
  saved_levels_ = levels.count();
  totals = manifest_.totals;
  for (const Fault fault : all_faults) {
    if (options_.reactions[fault] == Reaction::ignore) totals.findings[fault].reset();
  }
  last_save_ = Clock::now();
  next_save_ = last_save_ + where_.period;
  return Stop::none;
}

bool Checkpointer::has_usable_keys(const FileSet& files) const {
  return files.dictionary && files.layout_probe == layout_probe_;
}

Stop Checkpointer::load_levels(const FileSet& files) {
  StateFileSetReader reader(readers_for(files), files.levels);
  const std::uint64_t first = visited_.levels().count();
  const PackedStore* const packed = visited_.packed();
  const auto next_keys = [&]() -> std::optional<KeysAtDepth> {
    const auto keys = reader.next_keys(packed->words());
    return keys ? std::optional(KeysAtDepth{first + reader.level(), *keys}) : std::nullopt;
  };
  // Keys that would mean other states in this store are unpacked.
  const KeyCodec codec({}, files.dictionary.value_or(KeyDictionary()));
  KeyUnpacker unpacker(codec);
  std::span<const KeyWord> keys;
  const auto next_state = [&]() -> std::optional<StateAtDepth> {
    std::optional<StateView> state;
    if (!files.dictionary) {
      state = reader.next();
    } else if (!keys.empty() || !(keys = reader.next_keys(codec.words()).value_or(keys)).empty()) {
      state = unpacker.unpack(std::exchange(keys, keys.subspan(codec.words())).data());
    }
    return state ? std::optional(StateAtDepth{first + reader.level(), *state}) : std::nullopt;
  };
  const bool as_keys = packed != nullptr && has_usable_keys(files) &&
                       files.dictionary->grows_into(packed->codec().dictionary());
  const Stop stop = visited_.import(
      *(as_keys ? imported_keys(workers_, packed->words(), next_keys) : imported_bytes(workers_, next_state)),
      first + files.levels);
  read_together(exchange_, [&] { reader.throw_if_damaged(); });
  return stop;
}

std::uint64_t Checkpointer::find_on_owners(const StateList& states,
                                           const std::function<void(StateId)>& survives) {
  std::vector<Bytes> outgoing(exchange_.size());
  for (std::size_t i = 0; i < states.size(); ++i)
    Packer(outgoing[visited_.owner(states[i])]).put_bytes(states[i]);
  StateList own;
  for (const Bytes& message : exchange_.all_to_all(std::move(outgoing)))
    for (Unpacker in(message); !in.done();) own.add(in.get_bytes());
  std::vector<StateView> views(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) views[i] = own[i];
  std::vector<StateId> ids(own.size());
  visited_.find(views, ids.data());
  std::erase(ids, no_state);
  std::ranges::for_each(ids, survives);
  return ids.size();
}

std::optional<std::uint64_t> Checkpointer::load_survivors(const std::function<void(StateId)>& survives) {
  if (!manifest_.survivors) return std::nullopt;
  constexpr std::size_t bytes_per_exchange = 1 << 18;
  StateFileSetReader reader(readers_for(*manifest_.survivors), 1);
  std::uint64_t found = 0;
  for (std::optional<StateView> next = reader.next(); exchange_.any(next.has_value());) {
    StateList states;
    for (; next && states.bytes() + states.size() < bytes_per_exchange; next = reader.next())
      states.add(*next);
    found += find_on_owners(states, survives);
  }
  read_together(exchange_, [&] { reader.throw_if_damaged(); });
  const std::uint64_t expected = exchange_.reduce(reader.level_width(), Reduce::greatest);
  if (exchange_.reduce(found, Reduce::sum) != expected) {
    throw damaged_checkpoint(manifest_path(where_.folder), "names states that the other files do not hold");
  }
  return manifest_.survivors_stage;
}

bool Checkpointer::save(const SearchTotals& totals, const std::function<bool(StateId)>& survives,
                        std::uint64_t stage) {
  return begin_save(totals, survives, stage) && finish_save();
}

bool Checkpointer::begin_save(const SearchTotals& totals, const std::function<bool(StateId)>& survives,
                              std::uint64_t stage) {
  finish_save();
  const Clock::time_point start = Clock::now();
  Manifest next = manifest_;
  next.totals = totals;
  next.totals.coverage = workers_.coverage(totals.coverage);
  if (survives) next.survivors_stage = stage;
  summarise(next.summary);
  const std::optional<std::string> failure = write_files(next, survives);
  if (failure) {
    withdraw_extensions();
  } else {
    begun_ = Begun{std::move(next), visited_.levels().count(), visited_.changes(), start};
  }
  time_saving_ += Clock::now() - start;
  return conclude(failure);
}

bool Checkpointer::is_flushing() const {
  return std::ranges::any_of(extensions_, [](const Extension& extension) {
    return extension.flush.wait_for(Clock::duration::zero()) != std::future_status::ready;
  });
}

bool Checkpointer::finish_save() {
  if (!begun_) return true;
  const Clock::time_point start = Clock::now();
  Manifest& next = begun_->manifest;
  std::optional<std::string> failure = write_together(exchange_, [&] {
    for (Extension& extension : extensions_) extension.flush.get();
  });
  if (failure) {
    withdraw_extensions();
  } else {
    extensions_.clear();
    failure = write_together(exchange_, [&] {
      if (exchange_.rank() != 0) return;
      mkdir(where_.folder.c_str(), 0777);
      sync_folder(where_.folder);
      write_file(manifest_path(where_.folder), encode_manifest(next));
      remove_strays(next);
    });
  }
  if (failure) {
    // The new manifest may be in place even so. Its files must then stay as they are.
    manifest_.next_serial = next.next_serial;
    has_own_files_ = false;
  } else {
    if (saved_levels_ < begun_->levels) {
      has_own_files_ = true;
      saved_changes_ = begun_->changes;
    }
    saved_levels_ = begun_->levels;
    manifest_ = std::move(next);
    last_save_ = begun_->start;
  }
  begun_.reset();
  time_saving_ += Clock::now() - start;
  if (failure) conclude(failure);
  return !failure;
}

void Checkpointer::withdraw_extensions() {
  for (const auto& [path, length, flush] : std::exchange(extensions_, {}))
    std::ignore = length == 0 ? unlink(path.c_str()) : truncate(path.c_str(), static_cast<off_t>(length));
}

bool Checkpointer::conclude(const std::optional<std::string>& failure) {
  next_save_ = Clock::now() + where_.period;
  if (failure && where_.on_failure) where_.on_failure(*failure);
  return !failure;
}

std::optional<std::string> Checkpointer::write_files(Manifest& next,
                                                     const std::function<bool(StateId)>& survives) {
  const Levels& levels = visited_.levels();
  const auto new_files = [&] {
    return FileSet{next.next_serial++, 0, std::vector<std::uint64_t>(exchange_.size())};
  };
  if (saved_levels_ < levels.count()) {
    if (!has_own_files_ || saved_changes_ != visited_.changes()) next.runs.push_back(new_files());
    next.runs.back().layout_probe = layout_probe_;
    if (visited_.packed() != nullptr) next.runs.back().dictionary = visited_.packed()->codec().dictionary();
    const auto size_of = [&](std::uint64_t n) {
      return LevelSize{levels.ids(saved_levels_ + n).size(), levels.width(saved_levels_ + n)};
    };
    const IdRange ids{levels.ids(saved_levels_).begin - levels.ids(0).begin, levels.states_here()};
    if (auto failure = extend(next.runs.back(), levels.count() - saved_levels_, size_of, ids, {}))
      return failure;
  }
  if (!survives) return std::nullopt;
  LevelSize size{};
  for (StateId id = 0; id < levels.states_here(); ++id) size.in_file += survives(id) ? 1 : 0;
  size.everywhere = exchange_.reduce(size.in_file, Reduce::sum);
  next.survivors = new_files();
  return extend(
      *next.survivors, 1, [&](std::uint64_t) { return size; }, {0, levels.states_here()}, survives);
}

std::optional<std::string> Checkpointer::extend(FileSet& files, std::uint64_t levels,
                                                const std::function<LevelSize(std::uint64_t)>& size_of,
                                                IdRange ids, const std::function<bool(StateId)>& wanted) {
  const std::string path = path_of(files.serial, exchange_.rank());
  const std::uint64_t length = files.lengths[exchange_.rank()];
  std::ranges::fill(files.lengths, 0);
  auto failure = write_together(exchange_, [&] {
    // If it fails, so does the writer, and says why.
    mkdir(where_.folder.c_str(), 0777);
    const auto file = std::make_shared<StateFileWriter>(path, length);
    // Only now: withdrawing would pad a file that the writer refused as too short, and hide the loss.
    extensions_.push_back({path, length, {}});
    StateFileWriter& writer = *file;
    BlockMaker maker;
    std::vector<LevelSize> sizes;
    for (std::uint64_t level = 0; level < levels; ++level) {
      sizes.push_back(size_of(level));
      if (sizes.size() < 4096 && level + 1 < levels) continue;
      Bytes block;
      maker.add_levels(std::exchange(sizes, {}), block);
      writer.append(block);
    }
    if (files.dictionary) {
      write_keys(*visited_.packed(), ids, writer);
    } else {
      write_states(writer, ids, wanted);
    }
    files.lengths[exchange_.rank()] = writer.length();
    extensions_.back().flush = std::async(std::launch::async, [file] { file->flush(); });
  });
  exchange_.all_reduce(files.lengths, Reduce::sum);
  files.levels += levels;
  return failure;
}

void Checkpointer::write_states(StateFileWriter& writer, IdRange ids,
                                const std::function<bool(StateId)>& wanted) {
  constexpr std::uint64_t piece = 1 << 14;
  std::vector<BlockMaker> makers(workers_.size());
  std::vector<Bytes> pieces(std::size_t{4} * workers_.size());
  for (StateId first = ids.begin; first < ids.end; first += piece * pieces.size()) {
    const std::uint64_t count = std::min<std::uint64_t>(pieces.size(), (ids.end - first + piece - 1) / piece);
    workers_.for_tasks(count, [&](unsigned worker, std::uint64_t index) {
      const StateId begin = first + index * piece;
      pieces[index].clear();
      workers_.worker(worker).read({begin, std::min(ids.end, begin + piece)},
                                   [&](StateId id, StateView state) {
                                     if (!wanted || wanted(id))
                                       makers[worker].add_state(state, pieces[index]);
                                   });
      makers[worker].finish_states(pieces[index]);
    });
    for (const Bytes& blocks : std::span(pieces).first(count)) writer.append(blocks);
  }
}

void Checkpointer::summarise(CheckpointSummary& summary) {
  const Levels& levels = visited_.levels();
  summary.states = levels.states();
  summary.depth = std::max<std::uint64_t>(levels.count(), 1) - 1;
  summary.last_widths.clear();
  for (std::uint64_t depth = levels.count() - std::min<std::uint64_t>(levels.count(), 16);
       depth < levels.count(); ++depth) {
    summary.last_widths.push_back(levels.width(depth));
  }
  summary.seconds += std::chrono::duration<double>(Clock::now() - last_save_).count();
  summary.ranks = static_cast<std::uint32_t>(exchange_.size());
  std::array<std::uint64_t, 2> memory{visited_.budget().used(), options_.memory};
  exchange_.all_reduce(memory, Reduce::sum);
  summary.store_bytes = memory[0];
  summary.memory_limit = memory[1];
}

void Checkpointer::remove_strays(const Manifest& manifest) const {
  std::unordered_set<std::string> listed;
  const auto list = [&](const FileSet& files) {
    for (std::size_t rank = 0; rank < files.lengths.size(); ++rank)
      listed.insert(path_of(files.serial, rank));
  };
  std::ranges::for_each(manifest.runs, list);
  if (manifest.survivors) list(*manifest.survivors);

  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(where_.folder.c_str()), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string name = entry->d_name;
    const std::string path = where_.folder + "/" + name;
    if (name.starts_with(state_file_prefix) && !listed.contains(path)) unlink(path.c_str());
  }
}

}  // namespace trawl::engine
