// The benchmark's load generator: system calls straight from a mapped source, and nothing else.
//
//   load write|append|sync|read|pick|patch SOURCE BYTES FILE...   prints the seconds it took
//   load check|check-patch SOURCE BYTES FILE...                   fails on a wrong byte or length
//   load plant|visit FOLDER FILES                                 makes or checks tiny files
//   load evict FOLDER                                             drops it from the page cache
//   load cpu PID                                                  prints its CPU seconds so far
//   load settle PID SECONDS                                       the same, once it has idled so
//   long
//
// Several files are worked on at once, each with its own share of the source's first BYTES.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr size_t kSmall = 4096;
constexpr size_t kLarge = 1 << 20;

[[noreturn]] void fail(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::_Exit(1);
}

template <typename T>
T must(T result, const char* call) {
  if (result < 0) fail(std::string(call) + ": " + std::strerror(errno));
  return result;
}

std::string_view map(const std::string& path) {
  const size_t size = std::filesystem::file_size(path);
  const int fd = must(open(path.c_str(), O_RDONLY), "open");
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
  if (bytes == MAP_FAILED) fail("cannot map " + path);
  return {static_cast<const char*>(bytes), size};
}

void whole(ssize_t done, size_t wanted, const char* call) {
  if (static_cast<size_t>(must(done, call)) != wanted) fail(std::string(call) + " fell short");
}

void finish(int fd) {
  must(fsync(fd), "fsync");
  must(close(fd), "close");
}

void write_new(const std::string& path, std::string_view data, size_t step, bool sync_each) {
  const int append = step == kSmall ? O_APPEND : 0;
  const int fd = must(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | append, 0644), "open");
  for (size_t at = 0; at < data.size(); at += step) {
    const std::string_view piece = data.substr(at, step);
    whole(write(fd, piece.data(), piece.size()), piece.size(), "write");
    if (sync_each) must(fsync(fd), "fsync");
  }
  finish(fd);
}

template <typename Visit>
void read_all(const std::string& path, size_t size, Visit visit) {
  std::string buffer(kLarge, 0);
  const int fd = must(open(path.c_str(), O_RDONLY), "open");
  for (size_t at = 0; at < size; at += kLarge) {
    const size_t wanted = std::min(kLarge, size - at);
    whole(read(fd, buffer.data(), wanted), wanted, "read");
    visit(at, std::string_view(buffer.data(), wanted));
  }
  if (must(read(fd, buffer.data(), 1), "read") != 0) fail("the file is too long");
  must(close(fd), "close");
}

void expect(std::string_view found, std::string_view source, size_t at) {
  if (found != source.substr(at, found.size())) fail("wrong bytes came back");
}

// The same for every subject and round.
std::vector<size_t> random_offsets(std::string_view source, size_t bytes) {
  std::mt19937_64 random(1);
  std::vector<size_t> offsets(bytes / kSmall);
  for (size_t& offset : offsets) offset = random() % (source.size() / kSmall) * kSmall;
  return offsets;
}

// A patch replaces a block by the source's next one.
size_t patch_for(size_t offset, std::string_view source) {
  return (offset + kSmall) % source.size();
}

template <typename Work>
void timed(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%.6f\n", taken.count());
}

void pick(const std::string& path, std::string_view source, size_t bytes) {
  const std::vector<size_t> offsets = random_offsets(source, bytes);
  std::string found(bytes, 0);
  timed([&] {
    const int fd = must(open(path.c_str(), O_RDONLY), "open");
    for (size_t i = 0; i < offsets.size(); i++) {
      whole(pread(fd, &found[i * kSmall], kSmall, static_cast<off_t>(offsets[i])), kSmall, "read");
    }
    must(close(fd), "close");
  });
  for (size_t i = 0; i < offsets.size(); i++) {
    expect(std::string_view(found).substr(i * kSmall, kSmall), source, offsets[i]);
  }
}

void patch(const std::string& path, std::string_view source, size_t bytes) {
  const std::vector<size_t> offsets = random_offsets(source, bytes);
  timed([&] {
    const int fd = must(open(path.c_str(), O_RDWR), "open");
    for (const size_t at : offsets) {
      const char* block = &source[patch_for(at, source)];
      whole(pwrite(fd, block, kSmall, static_cast<off_t>(at)), kSmall, "write");
    }
    finish(fd);
  });
}

void check_patch(const std::string& path, std::string_view source, size_t bytes) {
  std::vector<bool> patched(source.size() / kSmall);
  for (const size_t at : random_offsets(source, bytes)) patched[at / kSmall] = true;
  read_all(path, source.size(), [&](size_t start, std::string_view found) {
    for (size_t at = start; at < start + found.size(); at += kSmall) {
      expect(found.substr(at - start, kSmall), source,
             patched[at / kSmall] ? patch_for(at, source) : at);
    }
  });
}

void stream(const std::string& verb, const std::string& path, std::string_view data) {
  if (verb == "write") {
    write_new(path, data, kLarge, false);
  } else if (verb == "append" || verb == "sync") {
    write_new(path, data, kSmall, verb == "sync");
  } else if (verb == "read") {
    read_all(path, data.size(), [](size_t, std::string_view) {});
  } else if (verb == "check") {
    read_all(path, data.size(), [&](size_t at, std::string_view got) { expect(got, data, at); });
  } else {
    fail("unknown command " + verb);
  }
}

void streams(const std::string& verb, const std::vector<std::string>& paths,
             std::string_view data) {
  const size_t share = data.size() / paths.size();
  timed([&] {
    std::vector<std::thread> threads;
    for (size_t i = 0; i < paths.size(); i++) {
      threads.emplace_back(stream, verb, paths[i], data.substr(i * share, share));
    }
    for (std::thread& thread : threads) thread.join();
  });
}

// Its name, between two and eleven times.
std::string note_for(const std::string& name) {
  std::string text;
  for (size_t n = std::hash<std::string>()(name) % 10 + 2; n > 0; n--) text += name + "\n";
  return text;
}

// Each folder holds ten files, and up to ten folders.
void plant(const std::string& path, size_t folder, size_t files) {
  constexpr size_t kEach = 10;
  if (folder * kEach >= files) return;
  must(mkdir(path.c_str(), 0755), "mkdir");
  for (size_t i = folder * kEach; i < std::min(files, (folder + 1) * kEach); i++) {
    const std::string name = "note-" + std::to_string(i) + ".txt";
    const std::string text = note_for(name);
    const int fd =
        must(open((path + "/" + name).c_str(), O_WRONLY | O_CREAT | O_EXCL, 0644), "open");
    whole(write(fd, text.data(), text.size()), text.size(), "write");
    must(close(fd), "close");
  }
  for (size_t child = folder * kEach + 1; child <= (folder + 1) * kEach; child++) {
    plant(path + "/folder-" + std::to_string(child), child, files);
  }
}

void visit_tree(const std::string& folder, size_t files) {
  std::string buffer(kSmall, 0);
  size_t found = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_directory()) continue;
    const int fd = must(open(entry.path().c_str(), O_RDONLY), "open");
    const auto size = static_cast<size_t>(must(read(fd, buffer.data(), kSmall), "read"));
    must(close(fd), "close");
    if (buffer.substr(0, size) != note_for(entry.path().filename())) fail("wrong bytes came back");
    found++;
  }
  if (found != files) fail("the tree has " + std::to_string(found) + " files");
}

void evict(const std::string& folder) {
  must(syncfs(must(open(folder.c_str(), O_RDONLY), "open")), "syncfs");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!std::filesystem::is_regular_file(entry.symlink_status())) continue;
    const int fd = must(open(entry.path().c_str(), O_RDONLY), "open");
    if (posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) != 0) fail("cannot evict a file");
    close(fd);
  }
}

double cpu_seconds(pid_t pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0) fail("the process is gone");
  must(clock_gettime(clock, &used), "clock_gettime");
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

void print_cpu(pid_t pid, int idle_seconds) {
  constexpr double kIdle = 0.01;
  double used = cpu_seconds(pid);
  for (int idle = 0; idle < idle_seconds;) {
    sleep(1);
    const double before = std::exchange(used, cpu_seconds(pid));
    idle = used - before < kIdle ? idle + 1 : 0;
  }
  std::printf("%.9f\n", used);
}

void run(const std::vector<std::string>& words) {
  const std::string& verb = words.at(0);
  if (verb == "evict") return evict(words.at(1));
  if (verb == "plant") return plant(words.at(1), 0, std::stoull(words.at(2)));
  if (verb == "visit") return visit_tree(words.at(1), std::stoull(words.at(2)));
  if (verb == "cpu") return print_cpu(std::stoi(words.at(1)), 0);
  if (verb == "settle") return print_cpu(std::stoi(words.at(1)), std::stoi(words.at(2)));
  const std::string_view source = map(words.at(1));
  const size_t bytes = std::stoull(words.at(2));
  const std::string& first = words.at(3);
  if (verb == "pick") return pick(first, source, bytes);
  if (verb == "patch") return patch(first, source, bytes);
  if (verb == "check-patch") return check_patch(first, source, bytes);
  if (bytes > source.size()) fail("the source is too small");
  streams(verb, {words.begin() + 3, words.end()}, source.substr(0, bytes));
}

}  // namespace

int main(int count, char** words) {
  try {
    run({words + 1, words + count});
  } catch (const std::exception& e) {
    fail(e.what());
  }
}
