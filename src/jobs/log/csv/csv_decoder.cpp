// A spreadsheet's export may have a title above its header, and any of four delimiters. So the header is the
// first line that, cut at one of those, has a column for the event.

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "jobs/log/decoder.hpp"
#include "jobs/log/names.hpp"

namespace trawl::logs {
namespace {

constexpr std::string_view delimiters = ",;\t|";
constexpr std::uint64_t most_title_lines = 50;
constexpr std::size_t most_columns = 16'384;  // as in spreadsheets

using Row = std::vector<std::string>;

/// Such as 9:30, which belongs to the date beside it.
bool is_time_of_day(const std::string& cell) {
  const auto is_digit = [&cell](std::size_t at) {
    return at < cell.size() && cell[at] >= '0' && cell[at] <= '9';
  };
  const std::size_t colon = cell.find(':');
  return colon <= 2 && is_digit(0) && is_digit(colon - 1) && is_digit(colon + 1) && is_digit(colon + 2);
}

/// libcsv, in its strict mode: otherwise a stray quote would swallow the rows up to the next one.
class RowParser {
 public:
  explicit RowParser(char delimiter) : delimiter_(delimiter) { start(); }
  ~RowParser() { csv_free(&parser_); }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  /// Takes a line without its end. False if it has a quote in a wrong place, and then its row is dropped.
  bool take(std::string_view line) {
    if (csv_parse(&parser_, line.data(), line.size(), end_cell, end_row, this) == line.size() &&
        csv_parse(&parser_, "\n", 1, end_cell, end_row, this) == 1)
      return true;
    csv_free(&parser_);
    start();
    return false;
  }

  /// The row, if the last line has completed it.
  std::optional<Row> row() {
    return std::exchange(is_complete_, false) ? std::optional(std::exchange(cells_, {})) : std::nullopt;
  }

 private:
  /// libcsv's buffer grows by so much at a time.
  static constexpr std::size_t buffer_step = std::size_t{1} << 18;

  void start() {
    csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter_));
    csv_set_blk_size(&parser_, buffer_step);
    cells_.clear();
  }
  static void end_cell(void* text, std::size_t size, void* self) {
    Row& cells = static_cast<RowParser*>(self)->cells_;
    std::string cell;
    for (std::string_view rest(static_cast<const char*>(text), size); !rest.empty();) {
      const std::size_t plain = std::min(rest.find(no_break_space), rest.size());
      cell.append(rest.substr(0, plain)) += ' ';
      rest.remove_prefix(std::min(plain + no_break_space.size(), rest.size()));
    }
    if (cells.size() <= most_columns) cells.emplace_back(without_blanks(cell));
  }
  static void end_row(int /*terminator*/, void* self) { static_cast<RowParser*>(self)->is_complete_ = true; }

  char delimiter_;
  csv_parser parser_{};
  Row cells_;
  bool is_complete_ = false;
};

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(const std::string& file, const Fields& fields) : file_(file), fields_(fields) {}

  void feed(std::string_view bytes, std::vector<Record>& out) override {
    while (!bytes.empty()) {
      if (std::exchange(follows_return_, false) && bytes.front() == '\n') bytes.remove_prefix(1);
      const auto end = static_cast<std::size_t>(
          std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; }) - bytes.begin());
      line_ += bytes.substr(0, end);
      if (row_bytes_ + line_.size() > longest_line)
        fail(row_start(), fmt::format("this row is longer than the limit of {} MiB", longest_line >> 20),
             "a quote may not be closed");
      if (end == bytes.size()) return;
      follows_return_ = bytes[end] == '\r';
      bytes.remove_prefix(end + 1);
      take_line(out);
    }
  }

  void finish(std::vector<Record>& out) override {
    lacks_line_end_ = !line_.empty();
    if (lacks_line_end_) take_line(out);
    if (row_bytes_ != 0) fail(row_start(), "a quote in this row is not closed");
    if (!parser_ && !widest_.empty()) refuse_header();
  }

 private:
  std::uint64_t row_start() const { return row_bytes_ != 0 ? row_line_ : number_ + 1; }

  [[noreturn]] void fail(std::uint64_t line, std::string message, std::string hint = {}) const {
    Line{{}, &file_, line}.fail(std::move(message), std::move(hint));
  }

  void take_line(std::vector<Record>& out) {
    row_line_ = row_start();
    ++number_;
    std::string_view text = line_;
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    if (!parser_) {
      look_for_header(text);
    } else if (!parser_->take(text)) {
      row_bytes_ = 0;
      add_fault("this row has a stray quote; a cell with a quote must be in quotes, with that one doubled",
                out);
    } else if (std::optional<Row> row = parser_->row()) {
      row_bytes_ = 0;
      take_row(std::move(*row), out);
    } else {
      row_bytes_ += text.size() + 1;
    }
    line_.clear();
  }

  void look_for_header(std::string_view text) {
    for (const char delimiter : delimiters) {
      RowParser trial(delimiter);
      const Row cells = trial.take(text) ? trial.row().value_or(Row()) : Row();
      if (cells.size() > widest_.size()) std::tie(widest_, widest_line_) = std::pair(cells, number_);
      if (column_for(cells, Field::event) && cells.size() > header_.size()) {
        header_ = cells;
        parser_.emplace(delimiter);
      }
    }
    if (parser_) return check_header();
    if (number_ > most_title_lines) refuse_header();
  }

  std::optional<std::size_t> column_for(const Row& names, Field field) const {
    std::optional<std::size_t> column;
    std::size_t best = SIZE_MAX;
    for (std::size_t i = 0; i < names.size(); ++i)
      if (const std::size_t rank = fields_.rank(names[i], field).value_or(SIZE_MAX); rank < best)
        std::tie(column, best) = std::pair(i, rank);
    return column;
  }

  [[noreturn]] void refuse_header() const { refuse_missing(widest_, widest_line_, Field::event); }

  [[noreturn]] void refuse_missing(const Row& names, std::uint64_t line, Field field) const {
    std::string list;
    for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
    Line{list, &file_, line}.fail(fmt::format("the table has no column \"{}\"", fields_.path(field)),
                                  fmt::format("name its column with --field {}=COLUMN", name_of(field)));
  }

  void check_header() {
    if (header_.size() > most_columns)
      fail(number_, fmt::format("there are more than {} columns", most_columns));
    for (const Field field : {Field::time, Field::key, Field::from, Field::to, Field::status})
      if (fields_.is_promised(field) && !column_for(header_, field)) refuse_missing(header_, number_, field);
    time_column_ = column_for(header_, Field::time);
    std::map<std::string_view, std::size_t> firsts;
    for (std::size_t i = 0; i < header_.size(); ++i) {
      const std::size_t first = firsts.try_emplace(header_[i], i).first->second;
      if (first != i && !header_[i].empty()) repeated_columns_.emplace(i, first);
      if (!day_column_ && has_same_letters(header_[i], "date")) day_column_ = i;
    }
  }

  /// Why the row can be read in two ways; else empty.
  std::string ambiguity_in(const Row& cells) const {
    for (const auto& [repeated, first] : repeated_columns_)
      if (cells[repeated] != cells[first])
        return fmt::format("two columns are named \"{:.60}\", and they differ in this row", header_[first]);
    // At midnight, the events of a day would all be in time.
    if (day_column_ && day_column_ == time_column_ && !fields_.is_promised(Field::time) &&
        cells[*day_column_].find(':') == std::string::npos)
      for (std::size_t i = 0; i < cells.size(); ++i)
        if (is_time_of_day(cells[i]))
          return fmt::format(
              "\"{0:.60}\" may be the time of day; --field 'time={0:.60}' adds it to the date, and "
              "--field time={1} takes the date alone",
              header_[i], header_[*day_column_]);
    return {};
  }

  void add_fault(std::string message, std::vector<Record>& out) const {
    out.push_back({.line = row_line_, .form = Line::Form::fault, .fault = std::move(message)});
  }

  void take_row(Row cells, std::vector<Record>& out) {
    // Files that were joined repeat their header.
    if (cells == header_) return;
    const bool is_short = cells.size() < header_.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) return;
    // People leave out empty cells at the end of a row, but programs do not.
    if (is_short && !std::exchange(has_short_rows_, true) && lacks_line_end_)
      return add_fault("the file ends within this row, which has fewer cells than the others", out);
    if (cells.size() > header_.size())
      return add_fault(
          fmt::format("this row has {} cells, and the header has {}", cells.size(), header_.size()), out);
    cells.resize(header_.size());
    if (std::string ambiguity = ambiguity_in(cells); !ambiguity.empty())
      return add_fault(std::move(ambiguity), out);
    if (day_column_ && time_column_ && day_column_ != time_column_ && is_time_of_day(cells[*time_column_]))
      cells[*time_column_].insert(0, cells[*day_column_] + ' ');
    Record& record = out.emplace_back(Record{.line = row_line_});
    record.entries.reserve(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i)
      if ((!header_[i].empty() || !cells[i].empty()) && !repeated_columns_.contains(i))
        record.entries.push_back(
            {header_[i], cells[i].empty() ? std::nullopt : std::optional(std::move(cells[i]))});
  }

  const std::string& file_;
  const Fields& fields_;
  std::string line_;
  bool follows_return_ = false, lacks_line_end_ = false, has_short_rows_ = false;
  std::uint64_t number_ = 0;  ///< of the last whole line
  std::uint64_t row_line_ = 0;
  std::size_t row_bytes_ = 0;  ///< of a row that goes on in the next line

  std::optional<RowParser> parser_;  ///< once the header is known
  Row header_;
  std::optional<std::size_t> day_column_, time_column_;
  /// Disco writes some columns twice. By the later one, the first.
  std::map<std::size_t, std::size_t> repeated_columns_;
  Row widest_;  ///< the best guess at a header, for the message that there is none
  std::uint64_t widest_line_ = 1;
};

}  // namespace

std::unique_ptr<Decoder> csv_decoder(const std::string& file, const Fields& fields) {
  return std::make_unique<CsvDecoder>(file, fields);
}

}  // namespace trawl::logs
