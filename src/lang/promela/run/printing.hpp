#pragma once

#include <span>
#include <string>

#include "lang/promela/ir/program.hpp"

namespace trawl::promela {

/// An mtype by its name, and anything else in decimal.
[[nodiscard]] std::string show_value(const Program& program, Scalar scalar, std::int32_t value);

/// The fields of a message, as show_value() gives them.
[[nodiscard]] std::vector<std::string> show_message(const Program& program, const ChannelType& type,
                                                    std::span<const std::int32_t> values);
[[nodiscard]] std::string joined_by_commas(const std::vector<std::string>& fields);

/// What a printf or printm prints.
[[nodiscard]] std::string format_output(const Program& program, const Step& step,
                                        std::span<const std::int32_t> values);

}  // namespace trawl::promela
