// A folder for one test, and programs run in it.
#pragma once

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>

#include "problem.h"

namespace coffer::host {

class Scratch {
 public:
  Scratch() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  std::string read(const std::string& name) const {
    std::ifstream file(path(name));
    return {std::istreambuf_iterator<char>(file), {}};
  }

  // Returns what a script printed, which has to succeed.
  std::string sh(const std::string& script) const {
    const std::string command = "set -e; cd " + folder_ + "; (" + script + ") >said 2>&1";
    // NOLINTNEXTLINE(cert-env33-c)
    EXPECT_EQ(std::system(command.c_str()), 0) << script << "\n" << read("said");
    return read("said");
  }

 private:
  std::string folder_ = "/tmp/coffer-test-XXXXXX";
};

// What the English bundle makes of it.
inline std::string english(const Problem& problem) {
  std::string all;
  for (const Words& words : {problem.cause, problem.advice}) {
    std::ifstream bundle(MESSAGES);
    for (std::string line; !words.empty() && std::getline(bundle, line);) {
      if (line.rfind(words[0] + "=", 0) != 0) {
        continue;
      }
      for (size_t i = 1; i < words.size(); ++i) {
        const std::string place = "{" + std::to_string(i - 1) + "}";
        line.replace(line.find(place), place.size(), words[i]);
      }
      all.append(line, words[0].size() + 1).push_back(' ');
    }
  }
  return all;
}

template <typename Call>
void expect_problem(Problem::Kind kind, const char* words, Call call) {
  try {
    call();
    ADD_FAILURE() << "it worked, and should have said: " << words;
  } catch (const Problem& problem) {
    EXPECT_EQ(problem.kind, kind) << english(problem);
    EXPECT_NE(english(problem).find(words), std::string::npos) << english(problem);
  }
}

}  // namespace coffer::host
