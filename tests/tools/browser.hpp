// Opens pages in Chromium.
#pragma once

#include <string>

#include "support/process.hpp"

/// The page's HTML once its scripts have run.
inline std::string drawn_page(const std::string& path) {
  const scratch_folder profile;
  return run_program(
             "chromium",
             {"--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
              "--user-data-dir=" + profile / "", "--dump-dom", "file://" + path})
      .out;
}
