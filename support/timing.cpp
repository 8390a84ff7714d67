#include "support/timing.h"

#include <chrono>
#include <cstdio>
#include <mutex>
#include <vector>

namespace c0n {
namespace {

struct Row {
  std::string_view name;
  int64_t nanoseconds = 0;
  int64_t runs = 0;
};

constinit std::mutex rows_lock;
constinit std::vector<Row> rows;

int64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

Row& row_named(std::string_view name) {
  for (Row& row : rows)
    if (row.name == name) return row;
  return rows.emplace_back(Row{name});
}

}  // namespace

void Stage::start() { started_ = now(); }

void Stage::stop() {
  int64_t elapsed = now() - started_;
  if (outer_) outer_->inner_nanoseconds_ += elapsed;
  std::lock_guard guard(rows_lock);
  Row& row = row_named(name_);
  row.nanoseconds += elapsed - inner_nanoseconds_;
  ++row.runs;
}

std::string Stage::timing_report() {
  int64_t total = 0;
  for (const Row& row : rows) total += row.nanoseconds;
  std::string report = "        ms   share     runs  stage\n";
  auto add_line = [&](const Row& row) {
    char line[64];
    std::snprintf(line, sizeof line, "%10.3f %6.1f%% %8lld  ", double(row.nanoseconds) / 1e6,
                  100.0 * double(row.nanoseconds) / double(total), static_cast<long long>(row.runs));
    report.append(line).append(row.name).push_back('\n');
  };
  for (const Row& row : rows) add_line(row);
  add_line({"total", total, 1});
  return report;
}

}  // namespace c0n
