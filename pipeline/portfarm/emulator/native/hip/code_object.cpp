#include "runtime/code_object.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "capture/format.h"
#include "engine/trace.h"
#include "image.h"

namespace portfarm {
namespace {

template <class T>
T take(const char*& at) {
  T value;
  memcpy(&value, at, sizeof value);
  at += sizeof value;
  return value;
}

bool startsWith(const char* image, std::string_view magic) { return !strncmp(image, magic.data(), magic.size()); }

// The code for gfx942, which may be null, and the length of the whole image, which is zero for one of another kind.
std::pair<const char*, size_t> findElf(const char* image) {
  if (startsWith(image, ELFMAG)) {
    constexpr unsigned kMachineBits = 0xff, kGfx942 = 0x4c;
    const char* at = image;
    const auto header = take<Elf64_Ehdr>(at);
    const bool ours = header.e_machine == EM_AMDGPU && (header.e_flags & kMachineBits) == kGfx942;
    size_t bytes = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
    at = image + header.e_shoff;
    for (unsigned left = ours ? header.e_shnum : 0; left; --left) {
      const auto section = take<Elf64_Shdr>(at);
      if (section.sh_type != SHT_NOBITS) bytes = std::max<size_t>(bytes, section.sh_offset + section.sh_size);
    }
    return {ours ? image : nullptr, bytes};
  }
  if (startsWith(image, "CCOB")) gap("the emulator lacks compressed device code");
  constexpr std::string_view kMagic = "__CLANG_OFFLOAD_BUNDLE__";
  if (!startsWith(image, kMagic)) return {};
  const char *at = image + kMagic.size(), *elf = nullptr;
  size_t bytes = 0;
  for (auto entries = take<uint64_t>(at); entries; --entries) {
    const auto offset = take<uint64_t>(at);
    bytes = std::max<size_t>(bytes, offset + take<uint64_t>(at));
    const auto length = take<uint64_t>(at);
    if (!elf && std::string_view(at, length).find("-gfx942") != std::string_view::npos) elf = image + offset;
    at += length;
  }
  return {elf, bytes};
}

std::vector<std::string_view> splitBitcode(const char* at, size_t bytes) {
  std::vector<std::string_view> modules;
  for (const char* end = at + bytes; at < end;) {
    const auto header = take<BitcodeHeader>(at);
    if (header.version != kBitcodeVersion)
      gap("the program was built for another version of the emulator; build it again");
    modules.emplace_back(at, header.bytes);
    at += paddedBitcodeBytes(header.bytes);
  }
  return modules;
}

Resources readDescriptor(const char* at) {
  struct Descriptor {
    uint32_t sharedBytes, privateBytes, unused[10], programResources;
  };
  const auto descriptor = take<Descriptor>(at);
  return {descriptor.sharedBytes, descriptor.privateBytes, (descriptor.programResources % 64 + 1) * 8};
}

}  // namespace

size_t imageBytes(const char* image) { return findElf(image).second; }

std::optional<CodeObject> readCodeObject(const char* fatBinary) {
  const char* elf = findElf(fatBinary).first;
  if (!elf) return std::nullopt;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(elf);
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(elf + header.e_shoff), header.e_shnum);
  auto text = [&](unsigned table, size_t offset) { return std::string_view(elf + sections[table].sh_offset + offset); };

  CodeObject object;
  for (const Elf64_Shdr& section : sections) {
    const char* data = elf + section.sh_offset;
    if (text(header.e_shstrndx, section.sh_name) == kBitcodeSection)
      object.bitcode = splitBitcode(data, section.sh_size);
    if (section.sh_type != SHT_DYNSYM && section.sh_type != SHT_SYMTAB) continue;
    for (const Elf64_Sym& symbol :
         std::span(reinterpret_cast<const Elf64_Sym*>(data), section.sh_size / sizeof(Elf64_Sym))) {
      const std::string_view name = text(section.sh_link, symbol.st_name);
      if (!name.ends_with(".kd") || symbol.st_shndx >= sections.size()) continue;
      const Elf64_Shdr& home = sections[symbol.st_shndx];
      object.kernels[name.substr(0, name.size() - 3)] =
          readDescriptor(elf + home.sh_offset + symbol.st_value - home.sh_addr);
    }
  }
  return object;
}

}  // namespace portfarm
