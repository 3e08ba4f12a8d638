#include "engine/stepping/column_step.hpp"

#include <algorithm>
#include <map>

namespace trawl::engine {
namespace {

/// In the units of ColumnMachine::cost(). About what unpacking, native code and packing take for a state.
constexpr std::size_t highest_useful_cost = 500;

/// Rewrites code on bytes as code on the 32-bit halves of a key.
class KeyTranslation {
 public:
  using Value = ColumnCode::Value;

  KeyTranslation(const ColumnCode& on_bytes, std::size_t state_size, const KeyCodec& codec)
      : codec_(codec), state_size_(state_size) {
    for (const ColumnCode::Instruction& instruction : on_bytes.instructions())
      forms_.push_back(translate(instruction));
  }

  [[nodiscard]] Value value(Value on_bytes) { return computed(forms_[on_bytes]); }

  /// The halves of the target of a way. Sets bits of `unknown` where a written value has no code.
  std::vector<Value> target(const ColumnProgram::Way& way, Value& unknown) {
    const std::size_t halves = 2 * codec_.words();
    std::vector<std::uint32_t> kept(halves, ~std::uint32_t{0});
    std::vector<Value> target(halves, code.constant(0));
    for (const ColumnProgram::Write& write : way.writes) {
      const FieldId field = codec_.field_at(write.offset, state_size_);
      const auto code_of = [&](std::int32_t byte) {
        return codec_.code_of(field, static_cast<std::uint8_t>(byte));
      };
      const Form& written = forms_[write.value];
      Form new_code = written.table.empty() ? Form{} : mapped(written, code_of);
      if (written.table.empty()) {
        std::vector<std::int32_t> codes(256);
        for (std::int32_t byte = 0; byte < 256; ++byte) codes[byte] = code_of(byte);
        new_code.value = lookup(code.with_constant(ColumnOp::bit_and, written.value, 255), codes);
      }
      unknown = code.binary(ColumnOp::bit_or, unknown,
                            computed(apply(ColumnOp::less, new_code, constant_form(0), constant_form(0))));
      for (const KeyCodec::Piece& piece : codec_.pieces(field)) {
        const auto with = [&](ColumnOp op, const Form& form, std::uint32_t operand) {
          return apply(op, form, constant_form(static_cast<std::int32_t>(operand)), constant_form(0));
        };
        const std::uint32_t mask = ((1U << piece.width) - 1) << piece.shift;
        const Form moved = piece.shift >= piece.first
                               ? with(ColumnOp::shift_left, new_code, piece.shift - piece.first)
                               : with(ColumnOp::shift_right, new_code, piece.first - piece.shift);
        kept[piece.half] &= ~mask;
        target[piece.half] =
            code.binary(ColumnOp::bit_or, target[piece.half], computed(with(ColumnOp::bit_and, moved, mask)));
      }
    }
    for (std::uint32_t half = 0; half < halves; ++half) {
      const Value old = kept[half] == ~std::uint32_t{0}
                            ? code.input(half)
                            : code.with_constant(ColumnOp::bit_and, code.input(half),
                                                 static_cast<std::int32_t>(kept[half]));
      target[half] = code.binary(ColumnOp::bit_or, old, target[half]);
    }
    return target;
  }

  ColumnCode code;
  std::vector<std::vector<std::int32_t>> tables;

 private:
  /// A table by the codes of one field, or else a value that is computed. A constant is a table of one entry.
  struct Form {
    FieldId field = 0;
    std::vector<std::int32_t> table;
    Value value = 0;
  };

  static Form constant_form(std::int32_t value) { return {.table = {value}}; }

  template <class Function>
  static Form mapped(Form form, Function function) {
    std::ranges::transform(form.table, form.table.begin(), function);
    return simplified(std::move(form));
  }

  static Form simplified(Form form) {
    if (std::ranges::count(form.table, form.table.front()) == std::ssize(form.table)) form.table.resize(1);
    return form;
  }

  Form translate(const ColumnCode::Instruction& instruction) {
    if (instruction.op == ColumnOp::constant) return constant_form(static_cast<std::int32_t>(instruction.a));
    if (instruction.op == ColumnOp::input) {
      Form byte{.field = codec_.field_at(instruction.a, state_size_)};
      for (std::uint32_t number = 0; number < codec_.codes(byte.field); ++number)
        byte.table.push_back(codec_.value_of(byte.field, number));
      return byte;
    }
    const bool has_third = instruction.op == ColumnOp::select;
    return apply(instruction.op, forms_[instruction.a], forms_[instruction.b],
                 has_third ? forms_[instruction.c] : constant_form(0));
  }

  Form apply(ColumnOp op, const Form& a, const Form& b, const Form& c) {
    const Form* widest = &a;
    for (const Form* operand : {&b, &c})
      if (operand->table.size() > widest->table.size()) widest = operand;
    const auto fits = [&](const Form* operand) {
      return operand->table.size() == 1 || (!operand->table.empty() && operand->field == widest->field);
    };
    if (fits(&a) && fits(&b) && fits(&c)) {
      Form result = *widest;
      for (std::size_t number = 0; number < result.table.size(); ++number) {
        const auto entry = [&](const Form& operand) { return operand.table[number % operand.table.size()]; };
        result.table[number] = compute(op, entry(a), entry(b), entry(c));
      }
      return simplified(std::move(result));
    }
    const Value value = op == ColumnOp::select ? code.select(computed(a), computed(b), computed(c))
                                               : code.binary(op, computed(a), computed(b));
    if (const std::optional<std::int32_t> known = code.constant_of(value)) return constant_form(*known);
    return {.value = value};
  }

  Value computed(const Form& form) {
    if (form.table.empty()) return form.value;
    if (form.table.size() == 1) return code.constant(form.table.front());
    Value field_code = code.constant(0);
    for (const KeyCodec::Piece& piece : codec_.pieces(form.field)) {
      const auto [op, distance] = piece.shift >= piece.first
                                      ? std::pair(ColumnOp::shift_right, piece.shift - piece.first)
                                      : std::pair(ColumnOp::shift_left, piece.first - piece.shift);
      const Value moved = code.with_constant(op, code.input(piece.half), static_cast<std::int32_t>(distance));
      const auto mask = static_cast<std::int32_t>(((1U << piece.width) - 1) << piece.first);
      field_code =
          code.binary(ColumnOp::bit_or, field_code, code.with_constant(ColumnOp::bit_and, moved, mask));
    }
    // Up to 32 truth values fit into one constant, and a shift is far cheaper than a lookup.
    std::uint32_t truths = 0;
    bool is_truth_table = form.table.size() <= 32;
    bool is_identity = true;
    for (std::size_t number = 0; number < form.table.size(); ++number) {
      is_truth_table = is_truth_table && (form.table[number] & ~1) == 0;
      is_identity = is_identity && form.table[number] == static_cast<std::int32_t>(number);
      truths |= static_cast<std::uint32_t>(form.table[number] & 1) << number % 32;
    }
    if (is_identity) return field_code;
    if (!is_truth_table) return lookup(field_code, form.table);
    const Value shifted =
        code.binary(ColumnOp::shift_right, code.constant(static_cast<std::int32_t>(truths)), field_code);
    return code.with_constant(ColumnOp::bit_and, shifted, 1);
  }

  Value lookup(Value index, std::vector<std::int32_t> table) {
    const auto [known, added] = table_numbers_.try_emplace(table, tables.size());
    if (added) tables.push_back(std::move(table));
    return code.lookup(index, known->second);
  }

  const KeyCodec& codec_;
  const std::size_t state_size_;
  std::vector<Form> forms_;  ///< by the values of the code on bytes
  std::map<std::vector<std::int32_t>, std::uint32_t> table_numbers_;
};

}  // namespace

ColumnStep::ColumnStep(ColumnProgram program, std::uint32_t actor, std::size_t state_size,
                       const KeyCodec& codec)
    : program_(std::move(program)),
      label_{.actors = actor_bit(actor), .initiator = actor_bit(actor)},
      state_size_(state_size),
      codec_(codec),
      ways_(program_.ways.size()) {
  translate();
}

bool ColumnStep::is_quick() const { return machine_.cost() + 8 * ways_.size() <= highest_useful_cost; }

std::size_t ColumnStep::bytes() const {
  constexpr std::size_t bytes_per_instruction = 96;
  return machine_.bytes() + bytes_per_instruction * program_.code.instructions().size();
}

void ColumnStep::translate() {
  codec_version_ = codec_.version();
  KeyTranslation translation(program_.code, state_size_, codec_);
  ColumnCode& code = translation.code;
  std::vector<ColumnCode::Value> results;
  ColumnCode::Value exceptional = translation.value(program_.exceptional);
  for (const ColumnProgram::Way& way : program_.ways) {
    ColumnCode::Value unknown = code.constant(0);
    results.push_back(translation.value(way.taken));
    const std::vector<ColumnCode::Value> target = translation.target(way, unknown);
    exceptional =
        code.binary(ColumnOp::bit_or, exceptional, code.binary(ColumnOp::bit_and, results.back(), unknown));
    results.insert(results.end(), target.begin(), target.end());
  }
  results.push_back(exceptional);

  const std::vector<ColumnMachine::Register> registers =
      machine_.load(code, 2 * codec_.words(), std::move(translation.tables), results);
  auto next = registers.begin();
  for (Way& way : ways_) {
    way.taken = *next++;
    way.target.assign(next, next + static_cast<std::ptrdiff_t>(2 * codec_.words()));
    next += std::ssize(way.target);
  }
  exceptional_ = *next;
}

void ColumnStep::run(std::span<const SourceIndex> sources, SourceBatch& batch, KeyEdges& out) {
  if (codec_version_ != codec_.version()) translate();
  for (std::size_t done = 0; done < sources.size(); done += ColumnMachine::lanes) {
    const auto block = sources.subspan(done, std::min(ColumnMachine::lanes, sources.size() - done));
    with_key_words(out.words, [&](auto words) { run_block(block, batch, out, words); });
  }
}

template <class Words>
void ColumnStep::run_block(std::span<const SourceIndex> sources, SourceBatch& batch, KeyEdges& out,
                           Words words) {
  const std::size_t count = sources.size();
  for (std::size_t w = 0; w < words; ++w) {
    std::uint32_t* const low = machine_.input(2 * w);
    std::uint32_t* const high = machine_.input(2 * w + 1);
    for (std::size_t lane = 0; lane < count; ++lane) {
      const KeyWord word = batch.keys[sources[lane] * words + w];
      low[lane] = static_cast<std::uint32_t>(word);
      high[lane] = static_cast<std::uint32_t>(word >> 32);
    }
  }
  machine_.run(count);

  const auto leave_to_stepper = [&](const std::uint32_t* column) {
    std::uint32_t any = 0;
    for (std::size_t lane = 0; lane < count; ++lane) any |= column[lane];
    for (std::size_t lane = 0; any != 0 && lane < count; ++lane)
      if (column[lane] != 0) batch.leave_to_stepper(sources[lane]);
    return any != 0;
  };
  leave_to_stepper(machine_.column(exceptional_));
  for (Way& way : ways_) {
    const std::uint32_t* const taken = machine_.column(way.taken);
    if (!way.covered) {
      way.covered = leave_to_stepper(taken);
      continue;
    }
    if (out.would_overflow(count)) {
      for (const SourceIndex source : sources) batch.overflow_with(source);
      return;
    }
    std::array<const std::uint32_t*, 2 * most_key_words> halves;
    for (std::size_t half = 0; half < 2 * words; ++half) halves[half] = machine_.column(way.target[half]);
    out.make_room(count);
    KeyWord* const targets = out.targets.data();
    SourceIndex* const edge_sources = out.sources.data();
    std::size_t edge = out.count;
    for (std::size_t lane = 0; lane < count; ++lane) {
      for_each_word(words, [&](std::size_t w) {
        targets[edge * words + w] = KeyWord{halves[2 * w + 1][lane]} << 32 | halves[2 * w][lane];
      });
      edge_sources[edge] = sources[lane];
      edge += taken[lane];
    }
    if (out.labelled) std::fill(out.labels.data() + out.count, out.labels.data() + edge, label_);
    out.count = edge;
  }
}

}  // namespace trawl::engine
