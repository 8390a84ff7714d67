// A qemu plugin that prints how many instructions a program of one thread has executed. Debian ships no header for
// qemu's plugin interface, so the few functions of its first version are declared here.
#include <cstdint>
#include <cstdio>

struct Block;

extern "C" {

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*on_translation)(uint64_t plugin, Block* block));
void qemu_plugin_register_vcpu_tb_exec_inline(Block* block, int operation, uint64_t* counter, uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*on_exit)(uint64_t plugin, void* data), void* data);
size_t qemu_plugin_tb_n_insns(const Block* block);

int qemu_plugin_version = 1;

int qemu_plugin_install(uint64_t plugin, const void*, int, char**) {
  static uint64_t executed;
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, [](uint64_t, Block* block) {
    constexpr int add = 0;
    qemu_plugin_register_vcpu_tb_exec_inline(block, add, &executed, qemu_plugin_tb_n_insns(block));
  });
  qemu_plugin_register_atexit_cb(plugin, [](uint64_t, void*) { dprintf(1, "%lu\n", executed); }, nullptr);
  return 0;
}
}
