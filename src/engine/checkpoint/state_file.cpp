#include "engine/checkpoint/state_file.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>
#include <utility>

#include "engine/checkpoint/manifest.hpp"
#include "engine/common/hash.hpp"

namespace trawl::engine {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they lie in memory");

struct BlockHeader {
  std::uint64_t checksum;  ///< of the rest of the header, and the frame
  std::uint32_t kind;
  std::uint32_t frame_size;
};
constexpr std::uint32_t levels_block = 1;
constexpr std::uint32_t states_block = 2;
// The content of these is no zstd frame, or one that a ChunkCoder reads.
constexpr std::uint32_t keys_block = 3;
constexpr std::uint32_t order_block = 4;
constexpr std::uint32_t chunk_block = 5;
constexpr std::size_t block_content_size = 96 << 10;
/// The differences are a fraction of the states already. Level -3 would halve them, in four times the time.
constexpr int compression_level = -50;

// For each span of a state, at least one: the number of bytes that differ, then the place and value of each.
constexpr std::size_t span_size = 64;
/// Before the first span: a new size follows, in 32 bits. The state before is cut to it, or filled with
/// zeros.
constexpr std::byte new_size{255};

std::uint64_t block_checksum(ByteView block) {
  return XXH3_64bits(block.data() + sizeof BlockHeader::checksum,
                     block.size() - sizeof BlockHeader::checksum);
}

/// Fills in the header of a block that has its content.
void seal_block(std::uint32_t kind, std::span<std::byte> block) {
  BlockHeader header{0, kind, static_cast<std::uint32_t>(block.size() - sizeof header)};
  std::memcpy(block.data(), &header, sizeof header);
  header.checksum = block_checksum(block);
  std::memcpy(block.data(), &header, sizeof header);
}

void make_block(std::uint32_t kind, ByteView content, Bytes& block) {
  block.resize(sizeof(BlockHeader));
  block.insert(block.end(), content.begin(), content.end());
  seal_block(kind, block);
}

/// A bit for each of the first `size` bytes of `old` that differs from `state`. It makes them equal.
std::uint64_t differences(const std::byte* state, std::byte* old, std::size_t size) {
  constexpr std::uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
  std::uint64_t found = 0;
  for (std::size_t at = 0; at < size; at += 8) {
    std::uint64_t now = 0;
    std::uint64_t before = 0;
    std::memcpy(&now, state + at, 8);
    std::memcpy(&before, old + at, 8);
    std::memcpy(old + at, &now, 8);
    const std::uint64_t changed = now ^ before;
    // Sets the top bit of each byte that is not zero, and gathers the eight.
    const std::uint64_t tops = (((changed & low_bits) + low_bits) | changed) & ~low_bits;
    found |= (tops * 0x0002040810204081 >> 56) << at;
  }
  return size < span_size ? found & ((std::uint64_t{1} << size) - 1) : found;
}

}  // namespace

BlockMaker::BlockMaker() : compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!compressor_) throw std::bad_alloc();
}

void BlockMaker::add_levels(std::span<const LevelSize> levels, Bytes& out) {
  pack(levels_block, std::as_bytes(levels), out);
}

void BlockMaker::add_state(StateView state, Bytes& out) {
  const std::size_t size = state.size();
  if (const std::size_t worst = used_ + 3 * size + 8; content_.size() < worst) content_.resize(worst + 4096);
  std::byte* to = content_.data() + used_;
  if (size != previous_size_) {
    previous_.resize(previous_size_);
    previous_.resize(size + 8);
    previous_size_ = size;
    *to++ = new_size;
    const auto stored = static_cast<std::uint32_t>(size);
    std::memcpy(to, &stored, sizeof stored);
    to += sizeof stored;
  }
  std::byte* const previous = previous_.data();
  std::size_t at = 0;
  do {
    std::byte* const count = to++;
    const std::byte* const bytes = state.data() + at;
    for (std::uint64_t left = differences(bytes, previous + at, std::min(span_size, size - at)); left != 0;
         left &= left - 1) {
      const int place = std::countr_zero(left);
      *to++ = static_cast<std::byte>(place);
      *to++ = bytes[place];
    }
    *count = static_cast<std::byte>((to - count) / 2);
    at += span_size;
  } while (at < size);
  used_ = static_cast<std::size_t>(to - content_.data());
  if (used_ >= block_content_size) finish_states(out);
}

void BlockMaker::finish_states(Bytes& out) {
  if (used_ != 0) pack(states_block, {content_.data(), used_}, out);
  used_ = previous_size_ = 0;
}

void BlockMaker::pack(std::uint32_t kind, ByteView content, Bytes& out) {
  const std::size_t start = out.size();
  const std::size_t bound = ZSTD_compressBound(content.size());
  out.resize(start + sizeof(BlockHeader) + bound);
  const std::size_t size = ZSTD_compressCCtx(compressor_.get(), out.data() + start + sizeof(BlockHeader),
                                             bound, content.data(), content.size(), compression_level);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(std::string("zstd: ") + ZSTD_getErrorName(size));
  out.resize(start + sizeof(BlockHeader) + size);
  seal_block(kind, std::span(out).subspan(start));
}

/// Its content is the length of a key in one byte, and then so many bytes of each key.
void make_key_block(std::span<const KeyWord> keys, std::size_t words, std::size_t key_bytes, Bytes& block) {
  const std::size_t size = sizeof(BlockHeader) + 1 + keys.size() / words * key_bytes;
  // Each key is copied whole, and the next overwrites its zeros.
  block.resize(size + sizeof(KeyWord));
  std::byte* to = block.data() + sizeof(BlockHeader);
  *to++ = static_cast<std::byte>(key_bytes);
  with_key_words(words, [&](auto fixed) {
    for (std::size_t at = 0; at < keys.size(); at += fixed, to += key_bytes)
      std::memcpy(to, &keys[at], fixed * sizeof(KeyWord));
  });
  block.resize(size);
  seal_block(keys_block, block);
}

void make_order_block(const KeyOrder& order, Bytes& block) {
  make_block(order_block, std::as_bytes(std::span(order.places())), block);
}

void make_chunk_block(ByteView chunk, Bytes& block) { make_block(chunk_block, chunk, block); }

StateFileWriter::StateFileWriter(std::string path, std::uint64_t length)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)),
      length_(length) {
  if (file_.get() < 0) fail();
  if (lseek(file_.get(), 0, SEEK_END) < static_cast<off_t>(length)) {
    throw std::system_error(EIO, std::generic_category(), path_ + " has lost some of what was saved");
  }
  if (ftruncate(file_.get(), static_cast<off_t>(length)) != 0) fail();
}

void StateFileWriter::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

void StateFileWriter::append(ByteView blocks) {
  while (!blocks.empty()) {
    const ssize_t written = pwrite(file_.get(), blocks.data(), blocks.size(), static_cast<off_t>(length_));
    if (written < 0 && errno != EINTR) fail();
    const auto count = static_cast<std::size_t>(std::max<ssize_t>(written, 0));
    blocks = blocks.subspan(count);
    length_ += count;
  }
}

void StateFileWriter::flush() {
  if (fsync(file_.get()) != 0) fail();
}

void StateFileReader::fail(const std::string& how) const { throw damaged_checkpoint(path_, how); }

void StateFileReader::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("cannot be read: " + std::generic_category().message(errno));
    if (count == 0) fail("is damaged: it ends too soon");
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void StateFileReader::read_block() {
  if (!file_) file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file_) fail("cannot be opened: " + std::generic_category().message(errno));
  BlockHeader header{};
  read_at(offset_, std::as_writable_bytes(std::span(&header, 1)));
  if (offset_ + sizeof header + header.frame_size > length_) fail("is damaged: it ends too soon");
  Bytes block(sizeof header + header.frame_size);
  std::memcpy(block.data(), &header, sizeof header);
  std::byte* const frame = block.data() + sizeof header;
  read_at(offset_ + sizeof header, {frame, header.frame_size});
  if (!stays_open_) file_ = Descriptor();
  if (block_checksum(block) != header.checksum) fail("is damaged: a checksum is wrong");
  offset_ += block.size();
  kind_ = header.kind;
  taken_ = 0;
  if (kind_ >= keys_block) return content_.assign(frame, frame + header.frame_size);

  const std::uint64_t size = ZSTD_getFrameContentSize(frame, header.frame_size);
  // Each part of a frame takes four bytes at least. The values that stand for errors are larger still.
  if (size / ZSTD_BLOCKSIZE_MAX > header.frame_size / 4) fail("is damaged: a block cannot be unpacked");
  content_.resize(size);
  if (ZSTD_decompress(content_.data(), size, frame, header.frame_size) != size) {
    fail("is damaged: a block cannot be unpacked");
  }
  state_.clear();
  while (header.kind == levels_block && taken_ < content_.size()) {
    levels_.push_back(Unpacker(take(sizeof(LevelSize))).get<LevelSize>());
  }
}

ByteView StateFileReader::take(std::size_t count) {
  if (content_.size() - taken_ < count) fail("is damaged: a block ends too soon");
  taken_ += count;
  return {content_.data() + taken_ - count, count};
}

LevelSize StateFileReader::next_level() {
  while (levels_.empty()) {
    if (kind_ == order_block) decode_keys(0);
    if (taken_ != content_.size() || !keys_left_.empty())
      fail("is damaged: it has states that belong to no level");
    read_block();
  }
  const LevelSize level = levels_.front();
  levels_.pop_front();
  return level;
}

StateView StateFileReader::next_state() {
  while (taken_ == content_.size()) read_block();
  if (kind_ != states_block) fail("is damaged: it has keys in place of states");
  if (content_[taken_] == new_size) {
    const auto size = Unpacker(take(5).subspan(1)).get<std::uint32_t>();
    if (size / span_size > content_.size() - taken_) fail("is damaged: a block ends too soon");
    state_.resize(size);
  }
  std::size_t at = 0;
  do {
    const ByteView changes = take(2 * static_cast<std::size_t>(take(1).front()));
    for (std::size_t i = 0; i < changes.size(); i += 2) {
      const std::size_t place = at + static_cast<std::size_t>(changes[i]);
      if (place >= state_.size()) fail("is damaged: a change lies outside its state");
      state_[place] = changes[i + 1];
    }
    at += span_size;
  } while (at < state_.size());
  return state_;
}

std::span<const KeyWord> StateFileReader::next_keys(std::uint64_t most, std::size_t words) {
  while (keys_left_.empty()) {
    read_block();
    if (kind_ != levels_block) decode_keys(words);
  }
  const std::size_t size = std::min<std::uint64_t>(most * words, keys_left_.size());
  return std::exchange(keys_left_, keys_left_.subspan(size)).first(size);
}

void StateFileReader::decode_keys(std::size_t words) {
  const ByteView content = take(content_.size() - taken_);
  keys_.clear();
  bool is_sound = false;
  if (kind_ == order_block) {
    std::vector<std::uint16_t> places(content.size() / sizeof(std::uint16_t));
    std::ranges::copy(content.first(places.size() * sizeof(std::uint16_t)),
                      std::as_writable_bytes(std::span(places)).begin());
    is_sound = places.size() <= 64 * most_key_words &&
               std::ranges::all_of(places, [&](std::size_t place) { return place < places.size(); });
    if (is_sound && places != order_.places()) order_ = KeyOrder(std::move(places));
  } else if (kind_ == chunk_block) {
    is_sound = order_.places().size() <= 64 * words && chunks_.decode(content, words, keys_);
    if (is_sound) order_.undo(keys_.data(), keys_.size() / words, words);
  } else if (kind_ == keys_block && !content.empty()) {
    const auto key_bytes = static_cast<std::size_t>(content.front());
    is_sound = key_bytes > 0 && key_bytes <= words * sizeof(KeyWord);
    keys_.resize(is_sound ? (content.size() - 1) / key_bytes * words : 0);
    for (std::size_t at = 0, from = 1; at < keys_.size(); at += words, from += key_bytes)
      std::memcpy(&keys_[at], &content[from], key_bytes);
  }
  if (!is_sound) fail("is damaged: a block of keys makes no sense");
  keys_left_ = keys_;
}

StateFileReader* StateFileSetReader::next_part() {
  while (!damage_ && size_.in_file == 0 && parts_begun_ < levels_ * files_.size())
    size_ = files_[parts_begun_++ % files_.size()].next_level();
  return damage_ || size_.in_file == 0 ? nullptr : &files_[(parts_begun_ - 1) % files_.size()];
}

std::optional<StateView> StateFileSetReader::next() try {
  StateFileReader* const file = next_part();
  if (file == nullptr) return std::nullopt;
  --size_.in_file;
  return file->next_state();
} catch (const InputError&) {
  damage_ = std::current_exception();
  return std::nullopt;
}

std::optional<std::span<const KeyWord>> StateFileSetReader::next_keys(std::size_t words) try {
  StateFileReader* const file = next_part();
  if (file == nullptr) return std::nullopt;
  const std::span<const KeyWord> keys = file->next_keys(size_.in_file, words);
  size_.in_file -= keys.size() / words;
  return keys;
} catch (const InputError&) {
  damage_ = std::current_exception();
  return std::nullopt;
}

}  // namespace trawl::engine
