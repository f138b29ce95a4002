// Drives the harness of a Verilated design from standard input; see process.rs.
#include <cstdio>
#include <iostream>
#include <memory>
#include <string>

#include "Vtop.h"

template <std::size_t Words>
static void parse(const std::string& digits, VlWide<Words>& bus) {
    for (std::size_t word = 0; word < Words; ++word) {
        const std::size_t end = 8 * (word + 1);
        bus[word] = end <= digits.size() ? std::stoul(digits.substr(digits.size() - end, 8), nullptr, 16) : 0;
    }
}

template <std::size_t Words>
static void print(const VlWide<Words>& bus) {
    std::printf("= ");
    for (std::size_t word = Words; word-- > 0;) std::printf("%08x", bus[word]);
    std::printf("\n");
    std::fflush(stdout);
}

int main() {
    const auto top = std::make_unique<Vtop>();
    for (std::string in, clocks; std::cin >> in >> clocks;) {
        parse(in, top->in);
        top->eval();
        print(top->out);
        parse(clocks, top->clocks);
        top->eval();
    }
}
