#include "pictures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

namespace cli {
namespace {

using krait::Index;

constexpr double left = 76, top = 56;
constexpr Index most_cells_across = 160;
constexpr const char* grey = "#d9d9d9";

// Okabe and Ito's colours, which people with colour blindness can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
constexpr std::array dashes{"none", "7 4", "2 3"};

// A file's name may be any bytes. What is not UTF-8 is replaced, and nothing can pass for markup.
std::string escaped(const std::string& given) {
  const std::string valid =
      nlohmann::json::parse(nlohmann::json(given).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  std::string text;
  for (const char c : valid) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"';
    text += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return text;
}

std::string label(double x, double y, const std::string& words, const char* attributes = "") {
  return fmt::format("<text x='{:.0f}' y='{:.0f}'{}>{}</text>\n", x, y, attributes, escaped(words));
}

std::string line(double x1, double y1, double x2, double y2, const std::string& pen) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' {}/>\n", x1, y1, x2, y2, pen);
}

std::string frame(double width, double height) {
  return fmt::format("<rect x='{}' y='{}' width='{:.1f}' height='{:.1f}' fill='none' stroke='#555'/>\n", left, top,
                     width, height);
}

// A long title shrinks to fit.
std::string page(double width, double height, const std::string& title, const std::string& subtitle,
                 const std::string& body) {
  const double size = std::clamp((width - left - 8) / (0.62 * double(title.size() + 1)), 4.0, 16.0);
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0:.0f}' height='{1:.0f}' viewBox='0 0 {0:.0f} {1:.0f}' "
      "font-family='sans-serif' font-size='12'>\n<title>{2}</title>\n<rect width='100%' height='100%' "
      "fill='white'/>\n{3}{4}{5}</svg>\n",
      width, height, escaped(title), label(left, 24, title, fmt::format(" font-size='{:.1f}'", size).c_str()),
      label(left, 43, subtitle, " fill='#555'"), body);
}

// 1, 2 or 5 times a power of ten, which cuts the range into at most so many parts.
Index tick_step(double range, double parts) {
  for (Index power = 1;; power *= 10) {
    for (const Index step : {power, 2 * power, 5 * power}) {
      if (double(step) * parts >= range) return step;
    }
  }
}

struct Point {
  double iteration;
  double digits;  // The logarithm of the relative norm.
};

// Of a long history, the lowest and the highest norm of each stretch.
std::vector<Point> points_of(const Curve& curve) {
  const std::vector<double>& norms = curve.norms;
  constexpr std::size_t most_stretches = 300;
  std::vector<Point> points;
  const std::size_t stretch = norms.size() / most_stretches + 1;
  for (std::size_t first = 0; first < norms.size(); first += stretch) {
    const auto begin = norms.begin() + Index(first),
               end = norms.begin() + Index(std::min(first + stretch, norms.size()));
    const auto [lowest, highest] = std::minmax_element(begin, end);
    for (const auto at : {std::min(lowest, highest), std::max(lowest, highest)}) {
      const Point point{curve.first_iteration + double(at - norms.begin()),
                        std::log10(*at == 0 ? 1e-17 : *at / (curve.unit > 0 ? curve.unit : norms[0]))};
      if (std::isfinite(point.digits) && (points.empty() || points.back().iteration != point.iteration))
        points.push_back(point);
    }
  }
  return points;
}

}  // namespace

std::string history_picture(const std::string& title, const std::vector<Curve>& curves) {
  constexpr double width = 680, height = 360;
  std::vector<std::vector<Point>> lines;
  double last = 1, least_last = INFINITY, low = -1, high = 0;
  for (const Curve& curve : curves) {
    for (const Point point : lines.emplace_back(points_of(curve))) {
      last = std::max(last, point.iteration);
      low = std::min(low, std::floor(point.digits));
      high = std::max(high, std::ceil(point.digits));
    }
    if (curve.first_iteration == 0) least_last = std::min(least_last, double(curve.norms.size()));
  }
  // A quick method would vanish beside a slow one on an even scale.
  const bool is_logarithmic = last > 20 * least_last;
  const auto x = [&](double at) {
    return left + width * (is_logarithmic ? std::log1p(at) / std::log1p(last) : at / last);
  };
  const auto y = [&](double digits) { return top + height * (high - digits) / (high - low); };

  std::string body;
  const std::string faint = fmt::format("stroke='{}'", grey);
  const Index down = tick_step(high - low, 12), across = tick_step(last, 8);
  for (auto digits = Index(std::ceil(low / double(down))) * down; double(digits) <= high; digits += down) {
    body += line(left, y(double(digits)), left + width, y(double(digits)), faint);
    body +=
        label(left - 6, y(double(digits)) + 4, digits == 0 ? "1" : fmt::format("1e{}", digits), " text-anchor='end'");
  }
  for (Index at = 0; double(at) <= last; at = is_logarithmic ? std::max<Index>(1, 10 * at) : at + across) {
    body += line(x(double(at)), top, x(double(at)), top + height, faint);
    body += label(x(double(at)), top + height + 16, std::to_string(at), " text-anchor='middle'");
  }
  body += frame(width, height) + label(left + width / 2, top + height + 34, "Iteration", " text-anchor='middle'");

  double legend = top + height + 40;
  for (std::size_t at = 0; at < curves.size(); ++at) {
    const std::string pen = fmt::format("fill='none' stroke='{}' stroke-width='1.8' stroke-dasharray='{}'",
                                        colours[at % colours.size()], dashes[at / colours.size() % dashes.size()]);
    body += "<polyline points='";
    for (const Point point : lines[at]) body += fmt::format("{:.1f},{:.1f} ", x(point.iteration), y(point.digits));
    legend += 17;
    body += fmt::format("' {}/>\n", pen) + line(12, legend - 4, 44, legend - 4, pen) +
            label(50, legend, curves[at].label, " font-size='11'");
  }
  return page(left + width + 30, legend + 14, title, "The monitored residual norm, relative to its first", body);
}

Cells::Cells(Index matrix_rows, Index matrix_columns, Index entries)
    : rows(matrix_rows),
      columns(matrix_columns),
      nonzeros(entries),
      side(std::max<Index>(1, (std::max(rows, columns) + most_cells_across - 1) / most_cells_across)),
      down((rows + side - 1) / side),
      across((columns + side - 1) / side),
      counts(down * across) {}

std::string pattern_picture(const std::string& title, const Cells& cells) {
  constexpr double size = 640;
  constexpr std::array shades{"#9ecae1", "#4292c6", "#1361a9", "#08306b"};
  const double scale = size / double(std::max({cells.down, cells.across, Index{1}}));
  const double width = scale * double(cells.across), height = scale * double(cells.down);
  const double fullest = cells.counts.empty() ? 0 : std::ranges::max(cells.counts);
  const auto shade_of = [&](Index row, Index column) {
    const double count = cells.counts[row * cells.across + column];
    return count == 0 ? -1 : count == fullest ? 3 : static_cast<int>(4 * std::log(count) / std::log(fullest));
  };

  // One path for each shade, whose strokes are the runs of cells along a row.
  std::string body = fmt::format("<g transform='translate({} {}) scale({})' shape-rendering='crispEdges'>\n", left,
                                 top + scale / 2, scale);
  for (int shade = 0; shade < std::ssize(shades); ++shade) {
    body += fmt::format("<path stroke='{}' d='M0 0", shades[shade]);
    Index pen_row = 0, pen_column = 0;
    for (Index row = 0; row < cells.down; ++row) {
      for (Index column = 0; column < cells.across; ++column) {
        const Index first = column;
        while (column < cells.across && shade_of(row, column) == shade) ++column;
        if (column == first) continue;
        body += fmt::format("m{} {}h{}", first - pen_column, row - pen_row, column - first);
        pen_row = row, pen_column = column;
      }
    }
    body += "'/>\n";
  }
  body += "</g>\n" + frame(width, height);
  const Index step = tick_step(double(std::max(cells.rows, cells.columns)), 6);
  for (Index at = 0; at < std::max(cells.rows, cells.columns); at += step) {
    const double offset = scale * double(at) / double(cells.side);
    if (at < cells.rows)
      body += line(left - 4, top + offset, left, top + offset, "stroke='#555'") +
              label(left - 6, top + offset + 4, std::to_string(at), " text-anchor='end' font-size='11'");
    if (at < cells.columns)
      body += line(left + offset, top + height, left + offset, top + height + 4, "stroke='#555'") +
              label(left + offset, top + height + 17, std::to_string(at), " text-anchor='middle' font-size='11'");
  }
  std::string subtitle = fmt::format("{} x {}, {} nonzeros", cells.rows, cells.columns, cells.nonzeros);
  if (cells.side > 1)
    subtitle += fmt::format("; a cell is {0} x {0}, and the darkest holds {1:.0f}", cells.side, fullest);
  return page(left + size + 36, top + height + 30, title, subtitle, body);
}

}  // namespace cli
