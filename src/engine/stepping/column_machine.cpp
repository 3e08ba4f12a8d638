#include "engine/stepping/column_machine.hpp"

#include <algorithm>

namespace trawl::engine {
namespace {

using Column = ColumnMachine::Column;
using Operation = ColumnMachine::Operation;

template <std::size_t bytes>
struct Vectors {
  using Unsigned [[gnu::vector_size(bytes), gnu::may_alias]] = std::uint32_t;
  using Signed [[gnu::vector_size(bytes), gnu::may_alias]] = std::int32_t;
};

/// One source for all widths: the compiler's vector types, inlined into a function for each kind of
/// processor.
template <std::size_t bytes>
[[gnu::always_inline]] inline void run_operations(std::span<const Operation> operations, Column* registers,
                                                  std::size_t count) {
  using Unsigned = typename Vectors<bytes>::Unsigned;
  using Signed = typename Vectors<bytes>::Signed;
  const std::size_t vectors = (count * sizeof(std::uint32_t) + bytes - 1) / bytes;
  for (const Operation& operation : operations) {
    std::uint32_t* const to_lanes = registers[operation.to].values.data();
    const std::uint32_t* const a_lanes = registers[operation.a].values.data();
    const std::uint32_t* const b_lanes = registers[operation.b].values.data();
    auto* const to = reinterpret_cast<Unsigned*>(to_lanes);
    const auto* const a = reinterpret_cast<const Unsigned*>(a_lanes);
    const auto* const b = reinterpret_cast<const Unsigned*>(b_lanes);
    const auto* const c = reinterpret_cast<const Unsigned*>(registers[operation.c].values.data());
    const auto* const signed_a = reinterpret_cast<const Signed*>(a);
    const auto* const signed_b = reinterpret_cast<const Signed*>(b);
    const std::int32_t distance = operation.distance;
// A lambda would be compiled for the oldest processor, and could not be given these vectors.
#define TRAWL_EACH(value)                                              \
  for (std::size_t i = 0; i < vectors; ++i) to[i] = (Unsigned)(value); \
  break
    switch (operation.op) {
      case ColumnOp::add:
        TRAWL_EACH(a[i] + b[i]);
      case ColumnOp::subtract:
        TRAWL_EACH(a[i] - b[i]);
      case ColumnOp::multiply:
        TRAWL_EACH(a[i] * b[i]);
      case ColumnOp::shift_left:
        if (distance >= 0) {
          TRAWL_EACH(a[i] << distance);
        }
        TRAWL_EACH(a[i] << (b[i] & 31));
      case ColumnOp::shift_right:
        if (distance >= 0) {
          TRAWL_EACH(signed_a[i] >> distance);
        }
        TRAWL_EACH(signed_a[i] >> (signed_b[i] & 31));
      case ColumnOp::bit_and:
        TRAWL_EACH(a[i] & b[i]);
      case ColumnOp::bit_or:
        TRAWL_EACH(a[i] | b[i]);
      case ColumnOp::bit_xor:
        TRAWL_EACH(a[i] ^ b[i]);
      case ColumnOp::equal:
        TRAWL_EACH((a[i] == b[i]) & 1);
      case ColumnOp::less:
        TRAWL_EACH((signed_a[i] < signed_b[i]) & 1);
      case ColumnOp::select:
        TRAWL_EACH(a[i] != 0 ? b[i] : c[i]);
      case ColumnOp::lookup: {
        const std::int32_t* const table = operation.table;
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < count; ++lane)
          to_lanes[lane] = static_cast<std::uint32_t>(table[a_lanes[lane]]);
        break;
      }
      default:
        for (std::size_t lane = 0; lane < count; ++lane) {
          to_lanes[lane] =
              static_cast<std::uint32_t>(compute(operation.op, static_cast<std::int32_t>(a_lanes[lane]),
                                                 static_cast<std::int32_t>(b_lanes[lane]), 0));
        }
    }
#undef TRAWL_EACH
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void run_with_avx2(std::span<const Operation> operations, Column* registers,
                                           std::size_t count) {
  run_operations<32>(operations, registers, count);
}

[[gnu::target("avx512f")]] void run_with_avx512(std::span<const Operation> operations, Column* registers,
                                                std::size_t count) {
  run_operations<64>(operations, registers, count);
}
#endif

/// The operands that are values.
std::vector<ColumnCode::Value> operands_of(const ColumnCode::Instruction& instruction) {
  if (instruction.op == ColumnOp::constant || instruction.op == ColumnOp::input) return {};
  if (instruction.op == ColumnOp::lookup) return {instruction.a};
  if (instruction.op == ColumnOp::select) return {instruction.a, instruction.b, instruction.c};
  return {instruction.a, instruction.b};
}

}  // namespace

VectorWidth widest_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return VectorWidth::avx512;
  if (__builtin_cpu_supports("avx2")) return VectorWidth::avx2;
#endif
  return VectorWidth::portable;
}

std::vector<ColumnMachine::Register> ColumnMachine::load(const ColumnCode& code, std::size_t inputs,
                                                         std::vector<std::vector<std::int32_t>> tables,
                                                         std::span<const ColumnCode::Value> results) {
  const std::vector<ColumnCode::Instruction>& instructions = code.instructions();
  std::vector<std::size_t> uses(instructions.size());
  for (const ColumnCode::Value result : results) ++uses[result];
  for (std::size_t value = instructions.size(); value-- > 0;) {
    if (uses[value] == 0) continue;
    for (const ColumnCode::Value operand : operands_of(instructions[value])) ++uses[operand];
  }

  tables_ = std::move(tables);
  operations_.clear();
  registers_.assign(inputs, {});
  std::vector<Register> register_of(instructions.size());
  // A register is used again once its value has had its last use, which keeps the working set small.
  std::vector<Register> free_registers;
  for (std::size_t value = 0; value < instructions.size(); ++value) {
    const ColumnCode::Instruction& instruction = instructions[value];
    if (uses[value] == 0) continue;
    if (instruction.op == ColumnOp::input) {
      register_of[value] = instruction.a;
      continue;
    }
    std::array<Register, 3> from{};
    std::size_t next = 0;
    for (const ColumnCode::Value operand : operands_of(instruction)) {
      from[next++] = register_of[operand];
      if (--uses[operand] == 0 && instructions[operand].op > ColumnOp::input)
        free_registers.push_back(register_of[operand]);
    }
    if (instruction.op == ColumnOp::constant || free_registers.empty()) {
      free_registers.push_back(static_cast<Register>(registers_.size()));
      registers_.emplace_back().values.fill(instruction.a);
    }
    register_of[value] = free_registers.back();
    free_registers.pop_back();
    if (instruction.op == ColumnOp::constant) continue;
    const bool is_lookup = instruction.op == ColumnOp::lookup;
    const std::optional<std::int32_t> distance = is_lookup ? std::nullopt : code.constant_of(instruction.b);
    operations_.push_back({instruction.op, register_of[value], from[0], from[1], from[2],
                           is_lookup ? tables_[instruction.b].data() : nullptr,
                           distance ? *distance & 31 : -1});
  }
  std::vector<Register> found;
  for (const ColumnCode::Value result : results) found.push_back(register_of[result]);
  return found;
}

std::size_t ColumnMachine::cost() const {
  constexpr std::size_t cost_of_lookup = 5;
  constexpr std::size_t cost_of_division = 40;
  std::size_t cost = 0;
  for (const Operation& operation : operations_) {
    const bool divides = operation.op == ColumnOp::divide || operation.op == ColumnOp::remainder;
    cost += divides ? cost_of_division : operation.op == ColumnOp::lookup ? cost_of_lookup : 1;
  }
  return cost;
}

std::size_t ColumnMachine::bytes() const {
  return registers_.size() * sizeof(Column) + operations_.size() * sizeof(Operation) +
         tables_.size() * 256 * sizeof(std::int32_t);
}

void ColumnMachine::run(std::size_t count) {
#ifdef __x86_64__
  if (width_ == VectorWidth::avx512) return run_with_avx512(operations_, registers_.data(), count);
  if (width_ == VectorWidth::avx2) return run_with_avx2(operations_, registers_.data(), count);
#endif
  run_operations<16>(operations_, registers_.data(), count);
}

}  // namespace trawl::engine
