// Stand-ins for the parts of Arduino's String and HTTPClient that the guide's sketch uses.
// The request's body goes to standard output, and the reply comes from standard input.
#include <iostream>
#include <string>

struct String : std::string {
  String(const std::string &text = "") : std::string(text) {}
  String(const char *text) : std::string(text) {}
  String(float number, int) : std::string(std::to_string(number)) {}
  template <class Part> int indexOf(Part part, int from = 0) const { return find(part, from); }
  String substring(int from, int to) const { return substr(from, to - from); }
};

struct HTTPClient {
  void begin(const char *) {}
  void addHeader(const char *, const char *) {}
  void end() {}
  int POST(const String &body) { return std::cout << body << std::endl, 200; }
  String getString() {
    std::string reply;
    return std::getline(std::cin, reply), reply;
  }
};

String classify(const float *samples, int count);

int main(int count, char **arguments) {
  float samples[1000];
  for (int i = 1; i < count; i++) samples[i - 1] = std::stof(arguments[i]);
  std::cout << classify(samples, count - 1);
}
